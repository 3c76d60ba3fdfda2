package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/embsim/embsim/internal/suggest"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "embsim",
		Short:         "Run Embassy and other Cortex-M4F firmware without a board, and see where its RAM goes",
		Version:       version(),
		Args:          unknownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("embsim {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)

	root.AddCommand(newRunCommand(), newBoardsCommand())
	root.AddCommand(newExploreCommand())
	root.AddCommand(newVersionCommand())
	root.AddCommand(newLayoutCommand(), newDiffCommand(), newCheckCommand(), newExplainCommand())
	root.AddCommand(newDemoCommand())
	return root
}

// unknownCommand rejects the arguments that no command has claimed.
func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
		}
	}
	hint := suggest.Hint(args[0], names)
	if hint == "" {
		hint = "; the commands are " + strings.Join(names, ", ")
	}
	return fmt.Errorf("unknown command %q%s", args[0], hint)
}

// flagError adds a suggestion to the error for a mistyped flag.
func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}

// argCount accepts from least to most arguments, and otherwise shows the command's usage line.
func argCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("missing argument; usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}
