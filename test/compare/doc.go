// Package compare tests the comparison of new pods with old ones against a real Prometheus, and holds its benchmark.
package compare
