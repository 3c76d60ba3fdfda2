// Package flashstore keeps a machine's non-volatile memory in a file between runs. It
// owns the lock on that file, and decides whether the file fits the machine. Package
// flashfile has the format. Neither knows of the images that are programmed afterwards.
package flashstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/internal/format/flashfile"
	"github.com/embsim/embsim/internal/text/outfile"
	"github.com/embsim/embsim/memmap"
)

// Options name the file.
type Options struct {
	Path string

	// ReadOnly starts from the file, but takes no lock and leaves it as it is.
	ReadOnly bool
}

// A Store joins one machine to one file.
type Store struct {
	options Options
	m       *emulator.Machine
	lock    *outfile.Lock // nil if the store is read-only

	// unclaimed are the file's memories that no part of this board has. They are saved again as
	// they were, so that a run without some part does not lose what that part holds.
	unclaimed []flashfile.Part
	parts     []emulator.NamedMemory

	err error // the first reason for which the file does not fit
}

// Open gives m, which is blank and has not yet run, the contents of the file if that exists.
// Memories that are added to m later get theirs too: see [Store.Err]. The caller must call Close.
func Open(m *emulator.Machine, options Options) (*Store, error) {
	s := &Store{options: options, m: m}
	if err := s.open(); err != nil {
		return nil, errors.Join(s.refusal(err), s.Close())
	}
	return s, nil
}

func (s *Store) open() (err error) {
	path := s.options.Path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	if !s.options.ReadOnly {
		if s.lock, err = outfile.TryLock(path); err != nil {
			return err
		}
	}
	switch stored, err := read(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	default:
		if err := s.restoreRegions(stored); err != nil {
			return err
		}
		s.unclaimed = stored.Parts
	}
	if s.m.OnNonVolatile(s.restorePart); s.err != nil || s.options.ReadOnly {
		return s.err
	}
	// A file that cannot be replaced must be found now, and not when the run's work is done.
	trial, err := outfile.Create(context.Background(), path)
	if err == nil {
		trial.Discard()
	}
	return err
}

func (s *Store) refusal(cause error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	return fmt.Errorf("cannot use %s as flash: %w", s.options.Path, cause)
}

func read(path string) (*flashfile.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(file, int64(len(flashfile.Magic))))
	if err := cmp.Or(err, flashfile.CheckStart(start, info.Size())); err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	if _, err := file.ReadAt(data, 0); err != nil {
		return nil, err
	}
	return flashfile.Decode(data)
}

func (s *Store) flash() []emulator.Memory {
	return slices.DeleteFunc(slices.Clone(s.m.Board().Memories), func(m emulator.Memory) bool { return m.Kind != memmap.Flash })
}

func (s *Store) restoreRegions(stored *flashfile.File) error {
	if chip := s.m.Board().Name; stored.Chip != chip && family(stored.Chip) != family(chip) {
		return fmt.Errorf("it is the memory of another chip, %.40q, and this run is on %s", stored.Chip, chip)
	}
	if !slices.EqualFunc(stored.Regions, s.flash(), func(r flashfile.Region, m emulator.Memory) bool {
		return uint64(r.Addr) == m.Base && uint64(r.Size) == m.Size
	}) {
		return fmt.Errorf("it is the memory of another chip, %.40q, whose flash differs in size from that of %s", stored.Chip, s.m.Board().Name)
	}
	for _, r := range stored.Regions {
		if err := s.m.WriteMemory(r.Addr, r.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// family returns the name that a chip shares with those that differ from it only in their packages and in the sizes of their memories.
func family(chip string) string {
	for _, line := range board.Lines() {
		if slices.ContainsFunc(line.Chips, func(name string) bool { return strings.EqualFold(name, chip) }) {
			return line.Name
		}
	}
	return chip
}

func (s *Store) restorePart(part emulator.NamedMemory) {
	s.parts = append(s.parts, part)
	i := slices.IndexFunc(s.unclaimed, func(p flashfile.Part) bool { return p.Name == part.Name })
	if i < 0 {
		return
	}
	if err := part.UnmarshalBinary(s.unclaimed[i].Bytes()); err != nil && s.err == nil {
		s.err = fmt.Errorf("what it holds for %q does not fit: %w", part.Name, err)
	}
	s.unclaimed = slices.Delete(s.unclaimed, i, i+1)
}

// Err returns an error if a memory that was added after Open has refused its contents.
// The machine must then not run, and Save leaves the file as it is.
func (s *Store) Err() error {
	if s.err != nil {
		return s.refusal(s.err)
	}
	return nil
}

// Save replaces the file in one step. A write or an erase that is under way is saved as
// complete, since the end of a run is no power cut, unless a reset is about to cut it short.
func (s *Store) Save() error {
	if s.options.ReadOnly || s.err != nil {
		return nil //nolint:nilerr // the run has been told of that error, and the file must stay as it is
	}
	s.m.AbortChangesForPendingReset()
	data, err := s.encode()
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", s.options.Path, err)
	}
	return outfile.Write(s.options.Path, data)
}

func (s *Store) encode() ([]byte, error) {
	file := flashfile.File{Chip: s.m.Board().Name, Parts: slices.Clone(s.unclaimed)}
	for _, memory := range s.flash() {
		contents, err := flashfile.Pack(s.m.View(uint32(memory.Base))[:memory.Size])
		if err != nil {
			return nil, err
		}
		file.Regions = append(file.Regions, flashfile.Region{Addr: uint32(memory.Base), Contents: contents})
	}
	for _, part := range s.parts {
		data, err := part.MarshalBinary()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.Name, err)
		}
		contents, err := flashfile.Pack(data)
		if err != nil {
			return nil, err
		}
		file.Parts = append(file.Parts, flashfile.Part{Name: part.Name, Contents: contents})
	}
	slices.SortFunc(file.Parts, func(a, b flashfile.Part) int { return cmp.Compare(a.Name, b.Name) })
	return file.Encode()
}

// Close lets other runs use the file. It does not save.
func (s *Store) Close() error {
	if s.lock == nil {
		return nil
	}
	return s.lock.Release()
}
