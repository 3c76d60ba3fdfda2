// Package layout tests RAM reports on programs that it writes and compiles: it
// edits firmware as a user would, and sees what the gate says. It needs cargo.
package layout
