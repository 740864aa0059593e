package source

import (
	"context"
	"encoding/base64"
	"fmt"
	"sync"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// inspect repeats a fresh render, to learn what in it is generated and what comes from a secret. It adds the second to the
// secrets, as it does a Secret's generated passwords. It returns the repeat, or nil.
func (t templater) inspect(ctx context.Context, fresh rendering) *render.Result {
	repeated := safely.Start(func() (*render.Result, error) { return t.repeat(ctx, fresh), nil })
	generated := sync.OnceValue(func() map[render.Field]render.Variation {
		repeat, _ := repeated()
		return variations(fresh.result, repeat)
	})
	t.hideTraces(t.trace(ctx, fresh, t.secretsOf(fresh), generated, halvings))

	var passwords []string
	for _, v := range generated() {
		if v.IsSecretData {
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
	repeat, _ := repeated()
	return repeat
}

// repeat renders once more, at another time. It returns the first result if the text is the same, and nil if the chart
// renders only now and then.
func (t templater) repeat(ctx context.Context, fresh rendering) *render.Result {
	if t.chart.ReadsAbsoluteTime() {
		awaitNextSecond()
	}
	request := fresh.request
	request.OtherTimeZone = true
	result, _ := t.renderBeside(ctx, fresh, request, nil)
	return result
}

func variations(result, repeat *render.Result) map[render.Field]render.Variation {
	if repeat == nil || repeat == result {
		return nil
	}
	found, _ := result.Variations(repeat)
	return found
}

// generatedIn gives the texts in which a render differs from its repeat.
func generatedIn(result, repeat *render.Result) object.Generated {
	var texts []string
	for _, v := range variations(result, repeat) {
		if texts = append(texts, v.Ours); v.IsSecretData {
			texts = append(texts, base64.StdEncoding.EncodeToString([]byte(v.Ours)))
		}
	}
	return object.Generated{}.With(texts...)
}

func awaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// compare renders again, with stand-ins for the given secrets. Its results are those of render.Result.Variations.
func (t templater) compare(
	ctx context.Context, fresh rendering, request render.Request, secrets []string,
) (found map[render.Field]render.Variation, alike bool, err error) {
	other, err := t.renderBeside(ctx, fresh, request, secrets)
	if err != nil || other == fresh.result {
		return nil, err == nil, err
	}
	found, alike = fresh.result.Variations(other)
	return found, alike, nil
}

// renderBeside returns fresh's own result if the templates give the same text.
func (t templater) renderBeside(ctx context.Context, fresh rendering, request render.Request, secrets []string) (*render.Result, error) {
	t, request = t.withStandIns(request, secrets)
	output, err := t.template(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case output.Same(fresh.result.Output):
		return fresh.result, nil
	}
	other, _, err := t.complete(ctx, output)
	if err != nil {
		return nil, err
	}
	return other, nil
}
