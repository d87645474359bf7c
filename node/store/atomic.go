package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// WriteFile atomically replaces the file at path with the output of write, with
// mode 0600. After an error or a power failure, the file has either its old or
// its new content.
func WriteFile(path string, write func(*os.File) error) error {
	return WriteFileWithMode(path, 0o600, write)
}

// WriteFileWithMode is [WriteFile] for a file of mode, less the umask.
func WriteFileWithMode(path string, mode fs.FileMode, write func(*os.File) error) error {
	return writeAtomically(path, mode, write, os.Rename)
}

// CreateFile is like [WriteFileWithMode], but returns [fs.ErrExist] instead of
// replacing a file. It does not call write if path exists already.
func CreateFile(path string, mode fs.FileMode, write func(*os.File) error) error {
	if _, err := os.Lstat(path); err == nil {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	return writeAtomically(path, mode, write, RenameExclusive)
}

// writeFileIfAbsent is like [WriteFile], but leaves an existing file unchanged.
func writeFileIfAbsent(path string, write func(*os.File) error) error {
	err := CreateFile(path, 0o600, write)
	if errors.Is(err, fs.ErrExist) {
		return syncDir(filepath.Dir(path)) // the other process may not have synced it yet
	}
	return err
}

// RenameExclusive renames oldPath to newPath, or returns [fs.ErrExist] if newPath exists.
func RenameExclusive(oldPath, newPath string) error {
	// Unlike a rename, a link cannot replace a file that another process created first.
	err := os.Link(oldPath, newPath)
	if err == nil {
		return os.Remove(oldPath)
	}
	if errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file system has no hard links, so an empty file reserves the name.
	placeholder, err := os.OpenFile(newPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	placeholder.Close()
	err = os.Rename(oldPath, newPath)
	if err != nil {
		os.Remove(newPath)
	}
	return err
}

// writeAtomically fills a temporary file with write, syncs it, and calls commit
// to give it the name path.
func writeAtomically(path string, mode fs.FileMode, write func(*os.File) error, commit func(tempPath, path string) error) error {
	dir := filepath.Dir(path)
	tempPath := filepath.Join(dir, ".tombola-"+rand.Text())
	temp, err := os.OpenFile(tempPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		err = cmp.Or(write(temp), temp.Sync(), temp.Close())
	}
	if err == nil {
		err = commit(tempPath, path)
	}
	if err == nil {
		return syncDir(dir)
	}
	os.Remove(tempPath)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == tempPath {
		pathErr.Path = path // the temporary name means nothing to the user
	}
	return err
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot fsync a directory
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// newBytesWriter returns a write function for [WriteFile] that writes data.
func newBytesWriter(data []byte) func(*os.File) error {
	return func(f *os.File) error {
		_, err := f.Write(data)
		return err
	}
}
