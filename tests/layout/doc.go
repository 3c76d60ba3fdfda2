// Package layout tests embsim on programs that it writes and compiles. Most are
// for RAM reports: they edit firmware as a user would, and see what the gate says.
// The rest run storage and loops that no committed example has. It needs cargo.
package layout
