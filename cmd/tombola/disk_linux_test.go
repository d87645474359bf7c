package main

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// mountSmallDisk mounts a 2 MiB tmpfs at dir. fill writes a file that exhausts its free space,
// and returns that file's path.
func mountSmallDisk(t *testing.T, dir string) (fill func() string) {
	if err := errors.Join(os.Mkdir(dir, 0o700), syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m")); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip("mounting a file system needs root:", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return func() string {
		path := filepath.Join(dir, "filler")
		if err := os.WriteFile(path, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("writing %s returned %v, expected ENOSPC", path, err)
		}
		return path
	}
}
