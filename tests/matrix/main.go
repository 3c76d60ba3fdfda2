// Command matrix compiles the build matrix, which tests then find through
// package internal/testenv/matrix. Run it from the root of the checkout:
//
//	go run ./tests/matrix
//
// The program is in src, and each vN.N folder pins one release of Embassy.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/embsim/embsim/internal/testenv/matrix"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("matrix: ", err)
	}
}

func run() error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, err := matrix.Dir(root)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	// Cargo starts from nothing: a crate that it found fresh would print no type sizes.
	work, err := os.MkdirTemp(filepath.Dir(dir), "building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work) //nolint:errcheck // a leftover in the cache does no harm
	c := compiler{root: root, targetDir: filepath.Join(work, "cargo"), out: filepath.Join(work, "out")}
	if err := os.Mkdir(c.out, 0o755); err != nil {
		return err
	}

	all := builds()
	for i := range all {
		log.Printf("[%d/%d] %s", i+1, len(all), name(all[i]))
		if all[i], err = c.compile(all[i]); err != nil {
			return err
		}
	}
	manifest, err := json.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(c.out, matrix.Manifest), manifest, 0o644); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	log.Print("the matrix is in ", dir)
	return os.Rename(c.out, dir)
}

type compiler struct {
	root      string // the checkout
	targetDir string // Cargo's, shared by all builds
	out       string
}

// compile builds a row of the table, and returns it with its blanks filled in.
func (c compiler) compile(b matrix.Build) (matrix.Build, error) {
	b.Name = name(b)
	b.ELF, b.TypeSizes = b.Name+".elf", b.Name+".sizes"
	switch b.Target {
	case "":
		b.Target = hardFloat
	case host:
		tuple, err := exec.Command("rustc", "--print", "host-tuple").Output()
		if err != nil {
			return b, fmt.Errorf("asking rustc for its host: %w", err)
		}
		b.Target = strings.TrimSpace(string(tuple))
	}

	cargo := exec.Command(filepath.Join(c.root, "scripts", "cargo-cross"), cargoArgs(b)...)
	cargo.Dir = filepath.Join(c.root, "tests", "matrix", fmt.Sprintf("v0.%d", b.Minor))
	cargo.Env = append(cargo.Environ(), "CARGO_TARGET_DIR="+c.targetDir)
	cargo.Env = append(cargo.Env, cargoEnv(b)...)
	cargo.Stderr = os.Stderr
	sizes, err := cargo.Output()
	if err != nil {
		return b, fmt.Errorf("building %s: %w", b.Name, err)
	}
	if err := os.WriteFile(filepath.Join(c.out, b.TypeSizes), sizes, 0o644); err != nil {
		return b, err
	}
	return b, os.Rename(filepath.Join(c.targetDir, b.Target, "release", "matrix"), filepath.Join(c.out, b.ELF))
}
