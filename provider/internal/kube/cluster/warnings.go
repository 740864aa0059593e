package cluster

import "context"

type warningsKey struct{}

// OnWarning gives hear the warnings with which the API server answers the requests made under the returned context.
func OnWarning(ctx context.Context, hear func(string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, hear)
}

// warningHandler drops a warning that nobody has asked for.
type warningHandler struct{}

func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, message string) {
	if hear, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		hear(message)
	}
}
