package budget

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"github.com/embsim/embsim/internal/simtime"
	"github.com/embsim/embsim/internal/tomlfile"
)

// fileVersion is the version of the format that this release writes. Every
// release reads all earlier versions; testdata/v1.toml holds it to that.
const fileVersion = 1

// A File is a budget file: the limits that people write, and the baseline that
// `embsim check --update` writes.
type File struct {
	Version  int       `toml:"version"` // a file that gives none is of version 1
	Chip     string    `toml:"chip"`
	Budget   Limits    `toml:"budget"`
	Allow    Allow     `toml:"allow"`
	Runs     []Run     `toml:"run"`
	Baseline *Baseline `toml:"baseline"`

	name string // for errors
}

// Limits are the most that parts of the program may take.
type Limits struct {
	FreeStack *Size           `toml:"free_stack"` // the least that must be left
	Regions   map[string]Size `toml:"regions"`
	Sections  map[string]Size `toml:"sections"`
	Tasks     map[string]Size `toml:"tasks"` // whole pools, by any name that [Report.Task] takes
}

// Allow relaxes the comparison with the baseline.
type Allow struct {
	Growth          Growth `toml:"growth"` // for each task, section and region, and the stack
	NewTasks        bool   `toml:"new_tasks"`
	PoolsOutsideBSS bool   `toml:"pools_outside_bss"`
}

// A Duration is a length of virtual time, such as "10ms" or "5000cycles".
type Duration = simtime.Duration

// A Run is one run of the firmware, and the limits on what it may take.
type Run struct {
	Name string `toml:"name"`

	// These bound the run as the flags of `embsim run` do.
	For     Duration `toml:"for"`
	Timeout Duration `toml:"timeout"`
	Expect  string   `toml:"expect"`

	PeakStack   *Size             `toml:"peak_stack"`
	Cycles      *uint64           `toml:"cycles"`
	LongestPoll map[string]uint64 `toml:"longest_poll"` // in cycles, by task
}

// Load reads a budget file.
func Load(path string) (*File, error) {
	text, err := tomlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is [Load] for text in memory. The name is for errors.
func Parse(name string, text []byte) (*File, error) {
	f := &File{Version: 1, name: name}
	err := tomlfile.Decode(name, text, f)
	if err != nil {
		// A later version may have keys that this one lacks. Its number explains more than they do.
		var head struct{ Version int }
		if toml.Unmarshal(text, &head) != nil || head.Version <= fileVersion {
			return nil, err
		}
		f.Version = head.Version
	}
	if f.Version < 1 || f.Version > fileVersion {
		return nil, fmt.Errorf("%s: this embsim reads budget files up to version %d, and the file is of version %d", name, fileVersion, f.Version)
	}
	return f, nil
}
