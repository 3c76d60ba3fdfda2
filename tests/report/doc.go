// Package report tests the HTML report as a reader meets it: made from real
// firmware, and opened in headless Chromium.
package report
