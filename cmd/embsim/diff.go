package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/embsim/embsim/internal/ramview"
	"github.com/embsim/embsim/internal/terminal"
	"github.com/embsim/embsim/memmap/budget"
)

func newDiffCommand() *cobra.Command {
	var format string
	formats := []string{"text", "markdown", "json"}
	cmd := &cobra.Command{
		Use:   "diff OLD.elf NEW.elf",
		Short: "Show what grew or shrank between two builds, down to the await and the local",
		Long: `Show the tasks and statics that were added, removed, grown or shrunk, and the
await and the local behind each change in a task. Hashes, addresses and line
numbers are not changes. The exit status is 0 whatever changed; to fail on
growth, use check.`,
		Example: "  embsim diff main.elf branch.elf --format markdown",
		Args:    argCount(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format = strings.ToLower(format); !slices.Contains(formats, format) {
				return fmt.Errorf("unknown format %q; the formats are %s", format, strings.Join(formats, ", "))
			}
			before, err := budget.Open(args[0])
			if err != nil {
				return err
			}
			after, err := budget.Open(args[1])
			if err != nil {
				return err
			}
			diff, out := budget.Compare(before, after), cmd.OutOrStdout()
			switch format {
			case "json":
				return printJSON(out, diff)
			case "markdown":
				return printText(out, ramview.Markdown(diff))
			}
			return printText(out, ramview.Diff(terminal.PaletteFor(out), diff))
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "print as `FORMAT`: text, markdown or json")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}
