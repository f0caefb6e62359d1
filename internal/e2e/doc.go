// Package e2e holds the tests that run real commands, with real helm and kubectl, on a real control plane.
package e2e
