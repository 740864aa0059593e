package source

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// inspect repeats a fresh render, to learn what in it is generated and what comes from a secret. It returns the first,
// and adds the second to the secrets, as it does a Secret's generated passwords.
func (t templater) inspect(ctx context.Context, fresh rendering) object.Generated {
	repeated := safely.Start(func() (map[render.Field]render.Variation, error) {
		if t.chart.ReadsAbsoluteTime() {
			awaitNextSecond()
		}
		request := fresh.request
		request.OtherTimeZone = true
		variations, _, err := t.compare(ctx, fresh, request, nil)
		return variations, err
	})
	// A chart that renders only now and then has nothing more to show.
	generated := func() map[render.Field]render.Variation {
		variations, _ := repeated()
		return variations
	}
	t.hideTraces(t.trace(ctx, fresh, t.secretsOf(fresh), generated, halvings))

	var texts, passwords []string
	for _, v := range generated() {
		if texts = append(texts, v.Ours); v.IsSecretData {
			texts = append(texts, base64.StdEncoding.EncodeToString([]byte(v.Ours)))
			passwords = append(passwords, secrecy.GeneratedPasswords(v.Ours, v.Theirs)...)
		}
	}
	for _, pin := range fresh.pins {
		if pin.Object.Is(object.Secret) && len(pin.Path) == 2 {
			for _, value := range secrecy.SecretData(object.Fields{pin.Path[0]: map[string]any{"": fmt.Sprint(pin.Value)}}) {
				passwords = append(passwords, secrecy.GeneratedPasswords(value, "")...)
			}
		}
	}
	t.Secrets.AddStrings(passwords...)
	return object.Generated{}.With(texts...)
}

func awaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// compare renders again, with stand-ins for the given secrets. Its results are those of render.Result.Variations.
func (t templater) compare(
	ctx context.Context, fresh rendering, request render.Request, secrets []string,
) (variations map[render.Field]render.Variation, alike bool, err error) {
	t, request = t.withStandIns(request, secrets)
	output, err := t.template(ctx, request)
	if err != nil || output.Same(fresh.result.Output) {
		return nil, err == nil, err
	}
	other, _, err := t.complete(ctx, output)
	if err != nil {
		return nil, false, err
	}
	variations, alike = fresh.result.Variations(other)
	return variations, alike, nil
}
