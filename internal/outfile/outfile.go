// Package outfile writes result files. A path that cannot be written is
// reported before the work starts, and an existing file is replaced in one
// step or not at all. It knows nothing of what the files hold.
package outfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// A File is a buffered result file that takes its place at Commit.
// The first failed write is reported there too.
type File struct {
	*bufio.Writer

	path            string
	commit, discard func() error
}

// Create starts the file at path. The caller defers Discard.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *File) open() error {
	target := f.path
	if info, err := os.Stat(target); err == nil {
		// Renaming would replace a read-only file without complaint.
		existing, err := os.OpenFile(target, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() || isStandardStream(info) {
			f.Writer = bufio.NewWriter(existing)
			f.commit = existing.Close
			f.discard = existing.Close
			return nil
		}
		if err := existing.Close(); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, err := followLinks(target)
	if err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	f.Writer = bufio.NewWriter(named{pending, f.path})
	f.commit = pending.CloseAtomicallyReplace
	f.discard = pending.Cleanup
	return nil
}

// followLinks returns the file that path leads to, which need not exist yet.
func followLinks(path string) (string, error) {
	dir, name := filepath.Split(path)
	dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	next, _ := os.Readlink(path)
	switch {
	case next == "":
		return path, nil
	case filepath.IsAbs(next):
		return followLinks(next)
	}
	return followLinks(dir + string(filepath.Separator) + next)
}

// A named is a writer whose errors have the user's path in place of the temporary one.
type named struct {
	to   io.Writer
	path string
}

func (n named) Write(p []byte) (int, error) {
	written, err := n.to.Write(p)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		pathErr.Path = n.path
	}
	return written, err
}

// isStandardStream reports whether file is where a shell has redirected our
// output. Replacing it, as /dev/stdout, would lose what was printed.
func isStandardStream(file fs.FileInfo) bool {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(file, info) {
			return true
		}
	}
	return false
}

// Commit puts the file in its place.
func (f *File) Commit() error {
	err := f.Flush()
	if err == nil {
		err = f.commit()
	}
	if err != nil {
		return f.describe(err)
	}
	return nil
}

// Discard drops what was written, unless Commit has succeeded.
func (f *File) Discard() { _ = f.discard() }

// describe names the user's path in place of the temporary one.
func (f *File) describe(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

// Write replaces the file at path with data.
func Write(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	_, _ = f.Write(data) // Commit reports it
	return f.Commit()
}
