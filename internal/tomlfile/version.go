package tomlfile

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

// DecodeVersioned is [Decode] for a format whose key "version" goes from 1 to
// newest. A file that has no such key is of version 1.
func DecodeVersioned(name string, text []byte, v any, kind string, newest int) error {
	if line, crowded := tooManyKeys(text); crowded {
		return fmt.Errorf("%s:%d: the file passes the limit of %d keys with no [[table]] between them", name, line, maxKeys)
	}
	// A later version may have keys that this one lacks. Its number explains more than they do.
	head := struct{ Version int }{Version: 1}
	if toml.Unmarshal(text, &head) == nil && (head.Version < 1 || head.Version > newest) {
		return fmt.Errorf("%s: this embsim reads %s files up to version %d, and the file is of version %d",
			name, kind, newest, head.Version)
	}
	return Decode(name, text, v)
}
