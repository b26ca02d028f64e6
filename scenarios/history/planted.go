package history

import "regexp"

// Planted starts each secret that the world plants, such as "planted-broker-token".
const Planted = "planted-"

// Canary is a text for a tool's argument, a tool's result or a provider's error, none of which a frame may hold.
func Canary(word string) string { return "canary-" + word }

var (
	secretPattern = regexp.MustCompile(Planted + `[\w-]+`)
	canaryPattern = regexp.MustCompile(Canary(`[\w-]+`))
)

// Secrets lists the planted secrets in text.
func Secrets(text string) []string { return secretPattern.FindAllString(text, -1) }

// Canaries lists the canaries in text.
func Canaries(text string) []string { return canaryPattern.FindAllString(text, -1) }
