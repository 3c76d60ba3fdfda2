package stm32data

import (
	"iter"
	"strings"
)

// Registers is the table of one kind of peripheral. The zero value has none.
type Registers struct{ text string }

// Registers returns the table of the peripheral's version.
func (p *Peripheral) Registers() Registers {
	_, block, _ := strings.Cut(read("registers/"+p.Version), "\nblock "+strings.ReplaceAll(p.Block, "_", "")+"\n")
	block, _, _ = strings.Cut(block, "\n\n")
	return Registers{"\n" + block}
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
	w := append(strings.SplitN(line, " ", 4), "")
	return Register{Name: w[0], Offset: number(w[1]), Readable: w[2] != "w", Writable: w[2] != "r", fields: w[3]}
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
	if rest := restOfLine(t.text, "\n"+name+" "); rest != "" {
		return newRegister(name + " " + rest), true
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
	text := t.text
	if register, field, qualified := strings.Cut(name, "."); qualified {
		name, text = field, "\n"+register+" "+restOfLine(text, "\n"+register+" ")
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
