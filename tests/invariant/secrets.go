package invariant

import (
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Planted is a part of every secret that a test gives a chart.
const Planted = "hunter2"

// A Secret's shorter values are more often a user name or a port than a password.
const shortPassword = 12

// leaks looks for the planted secret, and for each value that a Secret of a release has had.
func (w *Watcher) leaks(c *command) (details []string) {
	if c.after != nil {
		w.noteSecrets(c.after)
	}
	places := map[string]string{"the output": c.output, "the state": c.state}
	if i := slices.Index(c.args, "--save-plan"); i >= 0 {
		plan, _ := os.ReadFile(c.args[i+1]) // a preview that failed saves none
		places["the plan"] = string(plan)
	}
	for _, place := range slices.Sorted(maps.Keys(places)) {
		for _, secret := range append([]string{Planted}, w.secrets...) {
			if shows(places[place], secret) {
				details = append(details, fmt.Sprintf("%s shows %.40q", place, secret))
			}
		}
	}
	return details
}

func (w *Watcher) noteSecrets(s *snapshot) {
	for _, secret := range s.sorted("Secret") {
		data, _ := secret.Object["data"].(map[string]any)
		for _, encoded := range data {
			value, _ := base64.StdEncoding.DecodeString(fmt.Sprint(encoded))
			isPassword := len(value) >= shortPassword && !strings.ContainsAny(string(value), " \n:/")
			if owner(secret) != "" && isPassword && !slices.Contains(w.secrets, string(value)) {
				w.secrets = append(w.secrets, string(value))
			}
		}
	}
}

// shows reports whether text has a secret in the plain, or in base64 at any of its three alignments.
func shows(text, secret string) bool {
	forms := []string{secret}
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", shift) + secret))
		// The characters at either end depend on what stands beside the secret.
		forms = append(forms, encoded[(shift*8+5)/6:(shift+len(secret))*8/6])
	}
	return slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(text, form) })
}
