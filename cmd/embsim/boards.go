package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/internal/terminal"
)

func newBoardsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "boards",
		Short: "List the boards and chips, and what each one models",
		Args:  argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var descriptions []string
			for _, entry := range board.All() {
				descriptions = append(descriptions, describeBoard(entry, terminal.PaletteFor(cmd.OutOrStdout())))
			}
			_, err := io.WriteString(cmd.OutOrStdout(), strings.Join(descriptions, "\n"))
			return err
		},
	}
}

func describeBoard(entry board.Entry, palette terminal.Palette) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s at %g MHz", palette.Paint(terminal.Bold, entry.Name), entry.Core.Name, float64(entry.Hz)/1e6)
	if entry.Name == board.Default().Name {
		b.WriteString(" (the default)")
	}
	b.WriteString("\n")

	var memories, lacks []string
	for _, m := range entry.Memories {
		memories = append(memories, fmt.Sprintf("%s %d KiB at %#08x", m.Name, m.Size>>10, m.Base))
	}
	for _, r := range entry.Unmodelled {
		if !slices.Contains(lacks, r.Name) && !strings.HasPrefix(r.Name, "reserved") {
			lacks = append(lacks, r.Name)
		}
	}
	writeList(&b, "chips", entry.Chips)
	writeList(&b, "memory", memories)
	writeList(&b, "models", entry.Models)
	writeList(&b, "lacks", lacks)
	return b.String()
}

// writeList writes a labelled list, wrapped between its items.
func writeList(b *strings.Builder, label string, items []string) {
	const width = 88
	for len(items) > 0 {
		n := 1
		for n < len(items) && len(strings.Join(items[:n+1], ", ")) <= width {
			n++
		}
		fmt.Fprintf(b, "  %-7s %s", label, strings.Join(items[:n], ", "))
		if label, items = "", items[n:]; len(items) > 0 {
			b.WriteString(",")
		}
		b.WriteString("\n")
	}
}
