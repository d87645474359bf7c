package store

import (
	"os"
	"reflect"
	"testing"
)

func FuzzVersionedFile(f *testing.F) {
	file, expected := VersionedFile[[]string]{NewHome(f.TempDir()), "a/b.cbor", 1}, []string{"x", "y"}
	if actual, err := file.Read(); actual != nil || err != nil {
		f.Fatalf("Read of a missing file = %v, %v; expected nil, nil", actual, err)
	}
	for _, version := range []int{2, 1} {
		if err := (VersionedFile[[]string]{file.Home, file.Name, version}).Write(expected); err != nil {
			f.Fatal(err)
		}
		if actual, err := file.Read(); (version == 1) != (err == nil && reflect.DeepEqual(actual, expected)) {
			f.Fatalf("Read of version %d = %v, %v; expected only version 1 to decode", version, actual, err)
		}
		data, _ := os.ReadFile(file.Path())
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := VersionedFile[[]string]{NewHome(t.TempDir()), "b.cbor", 1}
		if err := os.WriteFile(file.Path(), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if actual, err := file.Read(); err == nil && !reflect.DeepEqual(actual, expected) {
			t.Errorf("Read of a corrupt file = %v, expected an error", actual)
		}
	})
}
