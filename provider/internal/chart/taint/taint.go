// Package taint finds where the templates ask something about a secret, as in `gt (len .Values.password) 8`. Two renders with
// different placeholders may get the same answer there, and then their output does not show what depends on it. Their calls do:
// a function gets other arguments in each, and gives the same result.
package taint

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"
	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// Call is a call of a template function.
type Call struct {
	// File is the one that was being rendered.
	File, Function string
	// Arguments and Result are digests of the texts and numbers among those.
	Arguments, Result uint64
	// Kind is that of the result.
	Kind reflect.Kind
	// LosesTrack says that it has made a map of a text, and that the map lacks the keys which the secret would give.
	LosesTrack bool
}

// Log has the calls of one render, each once, in their order.
type Log struct {
	Calls []Call
	// Altered are the calls that are to give another result.
	Altered []Call
	// File tells which file is being rendered.
	File func() string
	seen map[Call]bool
}

// unwatched are the functions that Helm removes or replaces, and those that ask only whether a value is set, or of which type.
var unwatched = strings.Fields(`env expandenv getHostByName fail toJson mustToJson mustFromJson
	default coalesce empty all any ternary kindIs kindOf typeIs typeIsLike typeOf`)

// Functions gives Sprig's and Go's own, and some that take their place, in a form that logs each call.
func (l *Log) Functions(replacements template.FuncMap) template.FuncMap {
	functions := sprig.TxtFuncMap()
	maps.DeleteFunc(functions, func(name string, _ any) bool { return slices.Contains(unwatched, name) })
	maps.Copy(functions, replacements)
	for _, name := range []string{"eq", "ne", "lt", "le", "gt", "ge", "len", "index"} {
		functions[name] = draw.Builtin(name)
	}
	functions["fromJson"], functions["fromYaml"] = parser(json.Unmarshal), parser(func(text []byte, into any) error { return yaml.Unmarshal(text, into) })
	functions["fromToml"] = parser(toml.Unmarshal)
	l.seen = map[Call]bool{}
	for name, function := range functions {
		original := reflect.ValueOf(function)
		call := original.Call
		if original.Type().IsVariadic() {
			call = original.CallSlice
		}
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			results := call(args)
			if altered := l.log(name, args, reflect.ValueOf(results[0].Interface())); altered.IsValid() {
				results[0] = altered.Convert(results[0].Type())
			}
			return results
		}).Interface()
	}
	return functions
}

// parser stands in for one of Helm's functions, which are not exported.
func parser(unmarshal func([]byte, any) error) func(string) map[string]any {
	return func(text string) map[string]any {
		fields := map[string]any{}
		if err := unmarshal([]byte(text), &fields); err != nil {
			fields[parseError] = err.Error()
		}
		return fields
	}
}

const parseError = "Error"

// log gives the result that is to take the place of the function's, if any.
func (l *Log) log(function string, args []reflect.Value, result reflect.Value) (altered reflect.Value) {
	call := Call{File: l.File(), Function: function, Arguments: digest(args...), Result: digest(result), Kind: result.Kind()}
	switch function {
	case "split", "splitn", "urlParse", "pick", "omit":
		call.LosesTrack = true
	case "fromJson", "fromYaml", "fromToml":
		call.LosesTrack = result.MapIndex(reflect.ValueOf(parseError)).IsValid()
	case "hasKey":
		keys, _ := args[0].Interface().(map[string]any)
		call.Arguments = digest(reflect.ValueOf(slices.Sorted(maps.Keys(keys))), args[1])
	case "deepEqual":
		call.Arguments = digest(reflect.ValueOf(fmt.Sprint(args[0], args[1])))
	}
	if slices.Contains(l.Altered, call) {
		altered = alter(result)
		// An inverted call is still the same question.
		if call.Kind != reflect.Bool {
			call.Result = digest(altered)
		}
	}
	if !l.seen[call] {
		l.seen[call], l.Calls = true, append(l.Calls, call)
	}
	return altered
}

// CanAlter reports whether a call can be made to give another result.
func (c Call) CanAlter() bool {
	return slices.Contains([]reflect.Kind{reflect.Bool, reflect.String, reflect.Int, reflect.Int64, reflect.Float64}, c.Kind)
}

func alter(result reflect.Value) reflect.Value {
	altered := reflect.New(result.Type()).Elem()
	switch {
	case result.Kind() == reflect.Bool:
		altered.SetBool(!result.Bool())
	case result.CanInt():
		altered.SetInt(result.Int() + 1)
	case result.CanFloat():
		altered.SetFloat(result.Float() + 1)
	default:
		altered.SetString(result.String() + "x")
	}
	return altered
}

// digest leaves out maps, since the one that is passed is often all the values.
func digest(values ...reflect.Value) uint64 {
	hash := fnv.New64a()
	for len(values) > 0 {
		value := values[0]
		values = values[1:]
		switch value.Kind() {
		case reflect.Interface:
			values = append(values, value.Elem())
		case reflect.Slice:
			for i := range value.Len() {
				values = append(values, value.Index(i))
			}
		case reflect.Map, reflect.Struct, reflect.Pointer, reflect.Invalid:
		default:
			fmt.Fprint(hash, value, "\x00")
		}
	}
	return hash.Sum64()
}

// Question is a call that depends on a secret, and that two renders have answered alike. It has the first one's form of
// that call, and then the second's.
type Question []Call

// IsYesOrNo reports whether it has only one other answer.
func (q Question) IsYesOrNo() bool { return q[0].Kind == reflect.Bool }

// Questions compares the logs of two renders that have different placeholders, and lists the questions by file.
func Questions(first, second []Call) map[string][]Question {
	ours, theirs := byAnswer(first, second), byAnswer(second, first)
	questions := map[string][]Question{}
	for _, call := range first {
		// The calls with one answer come in the same order in both, unless a secret decides how many there are.
		one, other := ours[call.answer()], theirs[call.answer()]
		// As a rule, a function that gives a map has only put its arguments into that.
		isAsked := call.Kind != reflect.Map && other != nil || slices.ContainsFunc(other, func(c Call) bool { return c.LosesTrack })
		if i := slices.Index(one, call); isAsked && i >= 0 {
			if len(one) == len(other) {
				other = other[i : i+1]
			}
			questions[call.File] = append(questions[call.File], append(Question{call}, other...))
		}
	}
	return questions
}

func (c Call) answer() Call {
	c.Arguments, c.LosesTrack = 0, false
	return c
}

// byAnswer groups the calls that another render has not made.
func byAnswer(calls, others []Call) map[Call][]Call {
	shared, groups := map[Call]bool{}, map[Call][]Call{}
	for _, call := range others {
		shared[call] = true
	}
	for _, call := range calls {
		if !shared[call] {
			groups[call.answer()] = append(groups[call.answer()], call)
		}
	}
	return groups
}
