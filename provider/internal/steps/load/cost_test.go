package load_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

// BenchmarkGeneratedValues reports how much longer the preview of an upgrade takes with a second chart than with a first.
func BenchmarkGeneratedValues(b *testing.B) {
	many := func(count, pipeline string) string {
		return `{{ range until ` + count + ` }}` + "\n" + secret(`s{{ . }}`, "key", "randAlphaNum 16"+pipeline) + `{{ end }}`
	}
	large := func(password string) string {
		return secret("s", "key", `printf "%spassword=%s\n" (repeat 10000 "a line of a large file of settings: 123\n") (`+password+`)`)
	}
	for name, charts := range map[string][2]string{
		"400 passwords to 40":          {many("40", ""), many("400", "")},
		"400 hashed passwords to 40":   {many("40", " | sha256sum"), many("400", " | sha256sum")},
		"generated to fixed in 400 kB": {large(`"fixed"`), large("randAlphaNum 16")},
	} {
		b.Run(strings.ReplaceAll(name, " ", "_"), func(b *testing.B) {
			var releases [2]release
			var took [2]time.Duration
			for i, chart := range charts {
				releases[i] = release{runtest.New(b), b}
				releases[i].chart(chart)
				releases[i].Up()
				releases[i].In.UpgradeTrigger = "again"
			}
			for b.Loop() {
				for i, r := range releases {
					start := time.Now()
					r.Preview()
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
			b.ReportMetric(took[1].Seconds()/float64(b.N), "s/second-chart")
		})
	}
}
