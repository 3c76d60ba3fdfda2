package hosts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

// listed is what `go list` says of a package.
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	DepOnly           bool
}

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }

// The compiler cannot do this without Apple's SDK, since the root package needs cgo.
func TestTypeChecksForMacOS(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,CgoFiles,ImportMap,DepOnly", "./...")
	list.Dir, list.Stderr = testenv.Root(t), t.Output()
	list.Env = append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=1")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); { // dependencies come first
		var p listed
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		var files []*ast.File
		for _, name := range append(p.GoFiles, p.CgoFiles...) {
			file, err := parser.ParseFile(fset, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		config := types.Config{
			FakeImportC: true, IgnoreFuncBodies: p.DepOnly, Sizes: types.SizesFor("gc", "arm64"),
			Importer: importer(func(path string) (*types.Package, error) { return checked[cmp.Or(p.ImportMap[path], path)], nil }),
			Error: func(err error) {
				if ofC := len(p.CgoFiles) > 0 && strings.Contains(err.Error(), "invalid type"); !p.DepOnly && !ofC {
					t.Error(err)
				}
			},
		}
		if checked[p.ImportPath] == nil {
			checked[p.ImportPath], _ = config.Check(p.ImportPath, fset, files, nil) // Error has had them all
		}
	}
	if checked["github.com/embsim/embsim/cmd/embsim"] == nil {
		t.Error("the command was not among the packages")
	}
}
