package load

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/taint"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file finds what depends on a question about a secret, such as whether it is long enough, that the placeholders answer alike.

// maxQuestions limits those of one file whose answers are all tried, and the rounds in which results are altered.
const maxQuestions = 3

// renderWithPlaceholders gives the renders to compare the true one with, and the questions that those leave open. It adds to r.request.Altered.
func (r *rendering) renderWithPlaceholders(ctx context.Context, placeholders []secrecy.Placeholder) ([]*render.Result, map[string][]taint.Question) {
	// After a failure, nothing has a twin.
	others, questions, _ := r.renderWithEach(ctx, placeholders)
	// A text or a number that both placeholders have led to is altered in the second render, so that what depends on it differs after all.
	for range maxQuestions {
		altered := len(r.request.Altered)
		for _, question := range slices.Concat(slices.Collect(maps.Values(questions))...) {
			if !question.IsYesOrNo() && question[0].CanAlter() {
				r.request.Altered = append(r.request.Altered, question[1:]...)
			}
		}
		if len(r.request.Altered) == altered {
			break
		}
		var again []*render.Result
		again, questions, _ = r.renderWithEach(ctx, placeholders)
		others = append(others, again[1])
	}
	return others, questions
}

// renderWithEach gives a render for each placeholder, and the questions about a secret that they have all answered alike.
func (r rendering) renderWithEach(ctx context.Context, placeholders []secrecy.Placeholder) ([]*render.Result, map[string][]taint.Question, error) {
	results := make([]*render.Result, len(placeholders))
	var renders safely.Group
	for i, placeholder := range placeholders {
		renders.Go(func() (err error) {
			results[i], err = r.by.renderWith(ctx, r.request, placeholder)
			return err
		})
	}
	err := renders.Wait()
	return results, taint.Questions(results[0].Output.Calls, results[len(results)-1].Output.Calls), err
}

// hideAnswers renders with every other combination of answers to a file's questions, and hides what changes. Where that cannot
// be done, it hides all objects of the file, and returns them.
func (r rendering) hideAnswers(ctx context.Context, placeholders []secrecy.Placeholder, questions map[string][]taint.Question) (whole []object.ID) {
	unsettled, most, always := map[string]bool{}, 0, slices.Clip(r.request.Altered)
	for file, asked := range questions {
		unsettled[file] = len(asked) > maxQuestions || slices.ContainsFunc(asked, func(q taint.Question) bool { return !q.IsYesOrNo() })
		most = max(most, min(len(asked), maxQuestions))
	}
	for combination := 1; combination < 1<<most; combination++ {
		r.request.Altered = always
		// A file may pass an answer on to another, so those of an unsettled one are tried too.
		for _, asked := range questions {
			for i, question := range asked {
				if question.IsYesOrNo() && combination>>(i%maxQuestions)&1 == 1 {
					r.request.Altered = append(r.request.Altered, question...)
				}
			}
		}
		others, further, err := r.renderWithEach(ctx, placeholders)
		for file, asked := range questions {
			unsettled[file] = unsettled[file] || err != nil || slices.ContainsFunc(further[file], func(q taint.Question) bool {
				return !slices.ContainsFunc(asked, func(known taint.Question) bool { return known[0] == q[0] })
			})
		}
		r.hideWhatDiffersIn(others[0])
	}
	maps.DeleteFunc(unsettled, func(_ string, is bool) bool { return !is })
	for file := range unsettled {
		r.result.NotesAreHidden = r.result.NotesAreHidden || strings.HasSuffix(file, "NOTES.txt")
	}
	for _, o := range r.result.Written() {
		// What a post-renderer has made may be of any file.
		if unsettled[o.Source] || len(unsettled) > 0 && o.Source == render.PostRendererOutput {
			o.Hide(nil)
			whole = append(whole, o.ID)
		}
	}
	return whole
}

// hideWhatDiffersIn is for a render with other secrets. If those make a file fail, or leave an object out, they show nothing of it.
func (r rendering) hideWhatDiffersIn(other *render.Result) {
	r.result.NotesAreHidden = r.result.NotesAreHidden || other.Output.HasNotes && other.Output.Notes != r.result.Output.Notes
	twins := r.result.AllTwins(other)
	for _, d := range r.result.Differences(other) {
		if !d.IsSecretData() && twins[d.Object] != nil {
			d.Object.Hide(d.Path)
		}
	}
}
