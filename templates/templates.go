// Package templates holds the text that the console hands out or works from.
package templates

import "embed"

// Profiles holds the built-in profiles, under profiles/.
//
//go:embed profiles
var Profiles embed.FS

// Pages holds the HTML templates, under pages/.
//
//go:embed pages
var Pages embed.FS

// Shell holds the pasted command and the bootstrap that it downloads, under command/.
//
//go:embed command
var Shell embed.FS
