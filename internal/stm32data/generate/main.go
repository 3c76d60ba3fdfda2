// Generate writes the tables of package stm32data from the crate stm32-metapac, which Cargo
// fetches for it. Run it with go generate. With -check it changes nothing, and fails if the
// tables are not the ones that it would write.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	crate, crateVersion = "stm32-metapac", "21.0.0"

	header = "# Generated from the crate " + crate + " " + crateVersion + " (MIT OR Apache-2.0). DO NOT EDIT.\n"
)

func main() {
	log.SetFlags(0)
	out := flag.String("o", "tables", "the `folder` of the tables")
	check := flag.Bool("check", false, "compare the tables, and do not write them")
	flag.Parse()

	source, err := fetchCrate()
	if err != nil {
		log.Fatal(err)
	}
	tables, err := generate(source)
	if err != nil {
		log.Fatal(err)
	}
	finish := write
	if *check {
		finish = compare
	}
	if err := finish(*out, tables); err != nil {
		log.Fatal(err)
	}
}

// fetchCrate returns the folder of the crate's sources.
func fetchCrate() (string, error) {
	dir, err := os.MkdirTemp("", "stm32data")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	manifest := fmt.Sprintf("package = { name = 'fetch', edition = '2021' }\nlib = { path = 'none.rs' }\n"+
		"dependencies = { %s = { version = '=%s', default-features = false } }\n", crate, crateVersion)
	if err := os.WriteFile(filepath.Join(dir, "Cargo.toml"), []byte(manifest), 0o644); err != nil {
		return "", err
	}
	cargo := exec.Command("cargo", "metadata", "--quiet", "--format-version=1", "--manifest-path", filepath.Join(dir, "Cargo.toml"))
	cargo.Stderr = os.Stderr
	output, err := cargo.Output()
	if err != nil {
		return "", fmt.Errorf("cargo metadata: %w", err)
	}
	var metadata struct {
		Packages []struct {
			Name     string
			Manifest string `json:"manifest_path"`
		}
	}
	if err := json.Unmarshal(output, &metadata); err != nil {
		return "", err
	}
	for _, p := range metadata.Packages {
		if p.Name == crate {
			return filepath.Join(filepath.Dir(p.Manifest), "src"), nil
		}
	}
	return "", errors.New("cargo did not fetch " + crate)
}

// generate returns the text of each table, by its path.
func generate(source string) (map[string]string, error) {
	dies, err := readDies(source)
	if err != nil {
		return nil, err
	}
	tables := map[string]string{"index.txt": header}
	for _, d := range dies {
		tables["index.txt"] += d.indexRow()
		tables["dies/"+d.name+".txt"] = header + d.table()
		for _, version := range d.versions() {
			if path := "registers/" + version + ".txt"; tables[path] == "" && hasRegisterTable(version) {
				statics, err := readStatics(filepath.Join(source, "registers", version+".rs"))
				if err != nil {
					return nil, err
				}
				tables[path] = header + registerTable(statics["REGISTERS"])
			}
		}
	}
	return tables, correct(tables)
}

func write(dir string, tables map[string]string) error {
	old, err := read(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var errs []error
	for path := range old {
		if _, kept := tables[path]; !kept {
			errs = append(errs, os.Remove(filepath.Join(dir, path)))
		}
	}
	for path, text := range tables {
		path = filepath.Join(dir, path)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return errors.Join(errs...)
}

func compare(dir string, tables map[string]string) error {
	old, err := read(dir)
	if err != nil {
		return err
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(tables))
	paths = slices.DeleteFunc(paths, func(path string) bool { return old[path] == tables[path] })
	if slices.Sort(paths); len(paths) > 0 {
		return fmt.Errorf("these tables are out of date; run go generate ./internal/stm32data: %v", slices.Compact(paths))
	}
	return nil
}

// read returns the tables that are in a folder.
func read(dir string) (map[string]string, error) {
	folder, tables := os.DirFS(dir), map[string]string{}
	return tables, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".txt" {
			return err
		}
		text, err := fs.ReadFile(folder, path)
		tables[path] = string(text)
		return err
	})
}
