package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/embsim/embsim/internal/outfile"
)

// resultFiles are the files that one run writes. Each is checked before the run,
// and takes its place after it.
type resultFiles struct {
	elfPath, scenarioPath string

	paths []string // absolute
	files []*outfile.File
	err   error // the first, of create
}

// create returns a writer to path, where "-" is standard output. It is nil if there is no path, or if that sets r.err.
func (r *resultFiles) create(path string) io.Writer {
	if path == "" || r.err != nil {
		return nil
	}
	if path == "-" {
		path = "/dev/stdout"
	}
	if r.err = r.refuseInput(path); r.err != nil {
		return nil
	}
	absolute, _ := filepath.Abs(path)
	if info, err := os.Stat(path); slices.Contains(r.paths, absolute) && (err != nil || info.Mode().IsRegular()) {
		r.err = fmt.Errorf("cannot write %s: two flags name it", path)
		return nil
	}
	file, err := outfile.Create(path)
	if r.err = err; err != nil {
		return nil
	}
	r.paths = append(r.paths, absolute)
	r.files = append(r.files, file)
	return file
}

// refuseInput catches the slip that would put a result in place of what the run reads.
func (r *resultFiles) refuseInput(path string) error {
	target, _ := os.Stat(path)
	for what, input := range map[string]string{"firmware": r.elfPath, "scenario": r.scenarioPath} {
		if source, _ := os.Stat(input); os.SameFile(target, source) {
			return fmt.Errorf("cannot write %s: it is the %s", path, what)
		}
	}
	return nil
}

// commit keeps every file that it can, and returns the first failure, which may be a write's.
func (r *resultFiles) commit() (err error) {
	for _, file := range r.files {
		err = cmp.Or(err, file.Commit())
	}
	return err
}

func (r *resultFiles) discard() { r.discardAllBut(nil) }

// discardAllBut leaves the paths of the other files as they were.
func (r *resultFiles) discardAllBut(kept io.Writer) {
	var left []*outfile.File
	for _, file := range r.files {
		if file == kept {
			left = append(left, file)
		} else {
			file.Discard()
		}
	}
	r.files = left
}
