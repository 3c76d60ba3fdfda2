package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/internal/text/terminal"
)

func newBoardsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "boards [SERIES | CHIP]",
		Short:   "List the boards and chips, and what each one models",
		Example: "  embsim boards\n  embsim boards STM32G4\n  embsim boards STM32F411CEUx",
		Args:    argCount(0, 1),

		ValidArgsFunction: positional(completeChip),
		RunE: func(cmd *cobra.Command, args []string) error {
			palette := terminal.PaletteFor(cmd.OutOrStdout())
			lines := board.Lines()
			if len(args) == 1 {
				lines = slices.DeleteFunc(lines, func(l board.Line) bool { return l.Series == "" || !strings.EqualFold(l.Series, args[0]) })
			}
			if len(lines) > 0 {
				return printText(cmd.OutOrStdout(), describeLines(lines, palette))
			}
			entry, err := board.Find(args[0])
			if err != nil {
				return err
			}
			return printText(cmd.OutOrStdout(), describeBoard(entry, palette))
		},
	}
}

// describeLines describes each board that stands alone, and each series as a whole.
func describeLines(lines []board.Line, palette terminal.Palette) string {
	var descriptions, described []string
	for _, line := range lines {
		switch {
		case line.Series == "":
			descriptions = append(descriptions, describeBoard(line.Entry(), palette))
		case !slices.Contains(described, line.Series):
			described = append(described, line.Series)
			members := slices.DeleteFunc(slices.Clone(lines), func(l board.Line) bool { return l.Series != line.Series })
			descriptions = append(descriptions, describeSeries(members, palette))
		}
	}
	return strings.Join(append(descriptions, "`embsim boards NAME` describes one line or chip, which has only some of its series' peripherals.\n"), "\n")
}

func describeSeries(lines []board.Line, palette terminal.Palette) string {
	var names, models, lacks []string
	for _, line := range lines {
		entry := line.Entry()
		names, models = append(names, line.Name), append(models, entry.Models...)
		for _, name := range lacksOf(entry) {
			lacks = append(lacks, instanceNumber.ReplaceAllString(name, ""))
		}
	}
	slices.Sort(models)
	slices.Sort(lacks)
	var b strings.Builder
	b.WriteString(palette.Paint(terminal.Bold, lines[0].Series) + "\n")
	writeList(&b, "lines", names)
	writeList(&b, "models", slices.Compact(models))
	writeList(&b, "lacks", slices.Compact(lacks))
	return b.String()
}

var instanceNumber = regexp.MustCompile(`[0-9]+$`)

func lacksOf(entry board.Entry) (lacks []string) {
	for _, r := range entry.Unmodelled {
		if !slices.Contains(lacks, r.Name) && !strings.HasPrefix(r.Name, "reserved") {
			lacks = append(lacks, r.Name)
		}
	}
	return lacks
}

func describeBoard(entry board.Entry, palette terminal.Palette) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s at %g MHz", palette.Paint(terminal.Bold, entry.Name), entry.Core.Name, float64(entry.Hz)/1e6)
	if entry.Name == board.Default().Name {
		b.WriteString(" (the default)")
	}
	b.WriteString("\n")

	var memories []string
	for _, m := range entry.Memories {
		memories = append(memories, fmt.Sprintf("%s %d KiB at %#08x", m.Name, m.Size>>10, m.Base))
	}
	writeList(&b, "chips", entry.Chips)
	writeList(&b, "memory", memories)
	writeList(&b, "models", entry.Models)
	writeList(&b, "lacks", lacksOf(entry))
	return b.String()
}

// writeList writes a labelled list, wrapped between its items.
func writeList(b *strings.Builder, label string, items []string) {
	b.WriteString(wrap(fmt.Sprintf("  %-8s", label), items, ", "))
}
