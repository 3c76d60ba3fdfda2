package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/embsim/embsim/internal/report"
	"github.com/embsim/embsim/internal/terminal"
)

// writeReport writes a page that is already complete, and says so.
func writeReport(cmd *cobra.Command, path, elfPath string, page *report.Page) error {
	results := &resultFiles{elfPath: elfPath}
	defer results.discard()
	file := results.create(path)
	if results.err != nil {
		return results.err
	}
	if err := page.Write(file); err != nil {
		return err
	}
	if err := results.commit(); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "embsim: wrote %s; open it in a browser\n", terminal.Safe(path))
	return nil
}
