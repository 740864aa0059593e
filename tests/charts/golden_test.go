//go:build charts

package charts

import (
	"testing"

	"github.com/chartwave/pulumi-chartwave/tests/golden"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func TestTheWholeDiffOfAnUpgrade(t *testing.T) {
	t.Parallel()
	for mode, compact := range map[string]bool{"children": false, "compact": true} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			// The chart has objects without a namespace, so each install needs a cluster.
			p := newPublic(t, startCluster(t), "ingress-nginx")
			release := func(tag, timeout string) stack.Args {
				return stack.Args{"controller": stack.Args{
					"image": stack.Args{"registry": "example.com", "tag": tag, "digest": ""}, "config": stack.Args{"proxy-read-timeout": timeout},
				}}
			}
			p.args["createNamespace"], p.args["compact"], p.args["values"] = true, compact, release("v1.13.0", "60")
			p.must(p.Run("up", "--skip-preview", "-p", "8"))

			p.args["values"] = release("v1.13.1", "120")
			var transcript golden.Transcript
			transcript.Add("preview --diff -p 1", p.must(p.Run("preview", "--diff", "-p", "1")))
			transcript.Check(t, mode+"-upgrade")
		})
	}
}
