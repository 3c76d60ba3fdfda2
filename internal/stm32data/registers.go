package stm32data

import (
	"iter"
	"strings"
)

// Registers is the table of one kind of peripheral. The zero value has none.
type Registers struct {
	text  string
	lines map[string]string // by their first words, which are the names of the registers
}

// Registers returns the table of the peripheral's version.
func (p *Peripheral) Registers() Registers {
	_, block, _ := strings.Cut(read("registers/"+p.Version), "\nblock "+strings.ReplaceAll(p.Block, "_", "")+"\n")
	block, _, _ = strings.Cut(block, "\n\n")
	t := Registers{text: "\n" + block, lines: map[string]string{}}
	for line := range strings.SplitSeq(block, "\n") {
		name, _, _ := strings.Cut(line, " ")
		t.lines[name] = line
	}
	return t
}

// A Register is a row of a table. An element of an array has a name such as CCR[0].
type Register struct {
	Name               string
	Offset             uint32
	Readable, Writable bool

	fields string
}

// A Field is some bits of the register at an offset.
type Field struct {
	Name         string
	Offset, Bits uint32
}

func newRegister(line string) Register {
	name, rest, _ := strings.Cut(line, " ")
	offset, rest, _ := strings.Cut(rest, " ")
	access, fields, _ := strings.Cut(rest, " ")
	return Register{Name: name, Offset: number(offset), Readable: access != "w", Writable: access != "r", fields: fields}
}

// All yields the registers. Two share an offset where the meaning of its bits depends on a mode.
func (t Registers) All() iter.Seq[Register] {
	return func(yield func(Register) bool) {
		for line := range strings.SplitSeq(t.text, "\n") {
			if line != "" && !strings.HasPrefix(line, "choices ") && !yield(newRegister(line)) {
				return
			}
		}
	}
}

// Register returns the one that has a name.
func (t Registers) Register(name string) (Register, bool) {
	if line := t.lines[name]; line != "" {
		return newRegister(line), true
	}
	return Register{}, false
}

// Fields yields the register's fields. They overlap where lines differ in what a bit is for.
func (r Register) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for word := range strings.FieldsSeq(r.fields) {
			if name, bits, _ := strings.Cut(word, ":"); !yield(Field{Name: name, Offset: r.Offset, Bits: number("0x" + bits)}) {
				return
			}
		}
	}
}

// Field returns the one with a name such as CR.HSION, or the first with a name such as HSION. It has no bits if there is none.
func (t Registers) Field(name string) Field {
	if name == "" {
		return Field{}
	}
	text := t.text
	if register, field, qualified := strings.Cut(name, "."); qualified {
		name, text = field, t.lines[register]
	}
	before, after, found := strings.Cut(text, " "+name+":")
	if !found {
		return Field{}
	}
	bits, _, _ := strings.Cut(after, "\n")
	bits, _, _ = strings.Cut(bits, " ")
	return Field{Name: name, Offset: newRegister(before[strings.LastIndexByte(before, '\n')+1:]).Offset, Bits: number("0x" + bits)}
}

// Choices yields each value of a selector of the RCC, such as CFGR.SW, with the name of the clock that it chooses.
func (t Registers) Choices(field string) iter.Seq2[uint32, string] {
	return func(yield func(uint32, string) bool) {
		for word := range strings.FieldsSeq(restOfLine(t.text, "\nchoices "+field+" ")) {
			if value, name, _ := strings.Cut(word, ":"); !yield(number(value), name) {
				return
			}
		}
	}
}
