// Package examples runs every prebuilt example through the embsim command.
//
// An example is compared with QEMU unless it checks itself against a manual or
// has a row in the table of endings, so a new one cannot go untested.
package examples
