package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/scanner"
)

// A value is a Rust constant expression, of the few kinds that the crate's metadata is written in.
type value struct {
	text   string            // of a string or a number, or the last element of the path of a struct or a variant
	fields map[string]*value // of a struct
	items  []*value          // of an array, a tuple variant or a range
}

// get returns a field of a struct. It is nil if the field is None, or if v is nil.
func (v *value) get(name string) *value {
	if v == nil {
		return nil
	}
	return v.fields[name]
}

func (v *value) str(name string) string {
	if field := v.get(name); field != nil {
		return field.text
	}
	return ""
}

func (v *value) list(name string) []*value {
	if field := v.get(name); field != nil {
		return field.items
	}
	return nil
}

func (v *value) num(name string) uint32 { return v.get(name).number() }

func (v *value) number() uint32 {
	n, err := strconv.ParseUint(v.text, 0, 32)
	if err != nil {
		panic(err) // the crate's own types say which fields are numbers
	}
	return uint32(n)
}

// readStatics returns the static items of a Rust source file, by name.
func readStatics(path string) (map[string]*value, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := &parser{}
	p.Init(strings.NewReader(string(source)))
	p.Filename, p.Mode = path, scanner.ScanIdents|scanner.ScanInts|scanner.ScanStrings
	p.Error = func(*scanner.Scanner, string) {} // descriptions have escapes that Go lacks, and are not used
	statics := map[string]*value{}
	for p.next(); p.token != scanner.EOF && p.err == nil; {
		if p.next() != "static" {
			continue
		}
		name := p.next()
		for p.token != scanner.EOF && !p.accept('=') {
			p.next()
		}
		statics[name] = p.value()
	}
	return statics, p.err
}

type parser struct {
	scanner.Scanner
	token rune
	err   error
}

// next consumes the present token, and returns its text.
func (p *parser) next() string {
	text := p.TokenText()
	p.token = p.Scan()
	return text
}

func (p *parser) accept(token rune) bool {
	if p.token != token {
		return false
	}
	p.next()
	return true
}

// value reads an expression. References and Some are left out, and None is nil.
func (p *parser) value() *value {
	p.accept('&')
	switch p.token {
	case '[':
		p.next()
		return &value{items: p.items(']')}
	case scanner.String:
		return &value{text: strings.Trim(p.next(), `"`)}
	case scanner.Int:
		first := &value{text: p.next()}
		if p.acceptAll("..=") {
			return &value{items: []*value{first, p.value()}}
		}
		return first
	case scanner.Ident:
		return p.named()
	}
	if p.err == nil {
		p.err = fmt.Errorf("%s: unexpected %q", p.Position, p.TokenText())
	}
	return nil
}

// named reads a path, and the fields or items that follow it.
func (p *parser) named() *value {
	v := &value{text: p.next()}
	for p.acceptAll("::") {
		v.text = p.next()
	}
	switch {
	case p.accept('('):
		v.items = p.items(')')
	case p.accept('{'):
		v.fields = map[string]*value{}
		for p.err == nil && !p.accept('}') {
			name := p.next()
			p.accept(':')
			v.fields[name] = p.value()
			p.accept(',')
		}
	}
	switch v.text {
	case "None":
		return nil
	case "Some":
		return v.items[0]
	}
	return v
}

func (p *parser) items(end rune) (all []*value) {
	for p.err == nil && !p.accept(end) {
		all = append(all, p.value())
		p.accept(',')
	}
	return all
}

// acceptAll is [parser.accept] for an operator of several characters.
func (p *parser) acceptAll(operator string) bool {
	for _, c := range operator {
		if !p.accept(c) {
			return false
		}
	}
	return true
}
