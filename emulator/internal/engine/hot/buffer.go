package hot

import (
	"fmt"
	"unsafe"

	"github.com/embsim/embsim/internal/platform"
)

// bufferSize bounds the translations. When it is nearly used, all are dropped.
// A jump on arm64 reaches no further.
const (
	bufferSize   = 128 << 20
	maxBatchSize = 8 << 20
)

// A buffer holds host code. No page of it is ever writable and executable at once.
type buffer struct {
	memory    []byte
	used      Code
	emptyings int
}

// open maps the memory, unless that has been done.
func (b *buffer) open() (err error) {
	if b.memory != nil {
		return nil
	}
	if b.memory, err = platform.MapCode(bufferSize); err != nil {
		return fmt.Errorf("map memory for translated code: %w", err)
	}
	return nil
}

func (b *buffer) close() error {
	memory := b.memory
	*b = (buffer{})
	if memory == nil {
		return nil
	}
	return platform.Unmap(memory)
}

func (b *buffer) nearlyFull() bool { return b.used > bufferSize-maxBatchSize }

func (b *buffer) empty() {
	b.used = 0
	b.emptyings++
}

func (b *buffer) append(code []byte) error {
	at := b.used
	b.used += Code(len(code))
	return b.write(at, code)
}

func (b *buffer) write(at Code, code []byte) error {
	if err := platform.WriteCode(b.memory, int(at), code); err != nil {
		return fmt.Errorf("install translated code: %w", err)
	}
	return nil
}

func (b *buffer) address(c Code) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(b.memory))) + uintptr(c)
}

func (b *buffer) codeAt(address uintptr) Code { return Code(address - b.address(0)) }
