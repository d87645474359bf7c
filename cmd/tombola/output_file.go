package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tombola-p2p/tombola/node/store"
)

// Each file that a command writes gets its name only once it is whole, so a
// failed export leaves nothing behind.

// createOutputFile calls write with a new file of mode for path, or with standard
// output if path is empty. It does not call write if path exists or cannot be created.
func createOutputFile(path string, mode fs.FileMode, write func(*os.File) error) error {
	if path == "" {
		return write(os.Stdout)
	}
	err := store.CreateFile(path, mode, write)
	if errors.Is(err, fs.ErrExist) {
		return usageErrorf("--out %s exists already; name a new file", path)
	}
	return wrapOutputError(err)
}

// writeNewFile writes data to path, or to standard output if path is empty. It
// does not overwrite a file, which may be a collection of games.
func writeNewFile(path string, data []byte) error {
	return createOutputFile(path, 0o666, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// replaceOutputFile replaces the file at path with the output of write, and keeps
// its mode. A device or a pipe is written directly.
func replaceOutputFile(path string, write func(*os.File) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return wrapOutputError(store.WriteFileWithMode(path, 0o666, write))
	}
	if info.Mode().IsRegular() {
		return wrapOutputError(store.WriteFileWithMode(resolveSymlinks(path), info.Mode().Perm(), write))
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return errors.Join(write(file), file.Close())
}

// wrapOutputError adds the flag and the consequence to an error of the file system.
func wrapOutputError(err error) error {
	if hasErrorType[*fs.PathError](err) {
		return fmt.Errorf("--out: %w; no file was written", err)
	}
	return err
}

// resolveSymlinks returns the file that path links to, or else path.
func resolveSymlinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// formatSuffixedPath returns path with "-" and suffix before its extension.
func formatSuffixedPath(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + "-" + suffix + extension
}

// renameWithSuffix renames the file at path to an unused name with suffix, and returns that.
func renameWithSuffix(path, suffix string) (newPath string, err error) {
	newPath = formatSuffixedPath(path, suffix)
	for copyNumber := 2; ; copyNumber++ {
		err = store.RenameExclusive(path, newPath)
		if !errors.Is(err, fs.ErrExist) {
			return newPath, err
		}
		newPath = formatSuffixedPath(path, fmt.Sprint(suffix, "-", copyNumber))
	}
}
