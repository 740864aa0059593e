package draw

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// Recorder serves the functions of one render.
type Recorder struct {
	Trace
	replay Replay
	stack  stack
	made   map[string]Value

	// Index is the template function of that name.
	Index func(args ...any) (any, error)
}

// NewRecorder begins a render.
func NewRecorder(replay Replay) *Recorder {
	replay.Now = cmp.Or(replay.Now, time.Now()).Local()
	return &Recorder{
		Trace: Trace{Sites: map[string]bool{}}, replay: replay, stack: stack{{file: noFile}}, made: map[string]Value{}, Index: Builtin("index"),
	}
}

// File is the one whose render is under way or has failed, or "".
func (r *Recorder) File() string {
	return strings.TrimPrefix(r.stack[min(1, len(r.stack)-1)].file, noFile)
}

// noFile stands for the file of a template that is not instrumented.
const noFile = "?"

var originals = sprig.TxtFuncMap()

// Functions take the place of Helm's, and serve the actions that Instrument adds.
func (r *Recorder) Functions() template.FuncMap {
	functions := template.FuncMap{
		"chartwaveFile": r.stack.enterFile, "chartwaveEnter": r.stack.enter, "chartwaveElement": r.stack.at, "chartwaveLeave": r.stack.leave,
		"chartwaveTpl": r.noteTpl, "chartwaveCount": r.noteCount, "chartwaveIndex": r.index, "chartwaveSlice": r.slice,
		"now": r.now, "keys": sortedKeys, "values": sortedValues,
	}
	for name := range kinds {
		functions[name] = wrap(name, func(original reflect.Value, args []reflect.Value) []reflect.Value {
			return r.draw(name, original, args)
		})
	}
	// These take anything that is no date for the present.
	for name, position := range map[string]int{"date": 1, "dateInZone": 1, "date_in_zone": 1, "htmlDate": 0, "htmlDateInZone": 0} {
		functions[name] = wrap(name, func(original reflect.Value, args []reflect.Value) []reflect.Value {
			switch args[position].Interface().(type) {
			case time.Time, *time.Time, int, int32, int64:
			default:
				args[position] = reflect.ValueOf(r.now())
			}
			return original.Call(args)
		})
	}
	bcrypt, _ := functions["bcrypt"].(func(string) string)
	functions["htpasswd"] = func(user, password string) string {
		if strings.Contains(user, ":") {
			return "invalid username: " + user
		}
		return user + ":" + bcrypt(password)
	}
	return functions
}

// wrap makes a function with the type of Sprig's, some of which that package does not export.
func wrap(name string, body func(original reflect.Value, args []reflect.Value) []reflect.Value) any {
	original := reflect.ValueOf(originals[name])
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value { return body(original, args) }).Interface()
}

func (r *Recorder) now() time.Time {
	r.ReadsTime = true
	return r.replay.Now
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

func (r *Recorder) draw(name string, original reflect.Value, given []reflect.Value) []reflect.Value {
	call, namesake := r.stack.locate(name)
	args := readArguments(name, given)
	if i := slices.IndexFunc(r.Calls, func(first Call) bool { return namesake != "" && first.ID == namesake }); i >= 0 {
		r.Calls[i].ByPosition = true
	}
	// A file that is included again makes its calls again.
	if earlier, again := r.made[call.ID]; again && earlier.Arguments != args.digest {
		call.ID += "." + args.digest
	}
	if _, again := r.made[call.ID]; !again {
		call.Value, call.Replayed = r.replayed(call, args)
		switch {
		case call.Replayed:
		case r.replay.StandIns:
			call.Value = args.standIn(call.ID, r.replay)
		default:
			results := original.Call(given)
			if len(results) > 1 && !results[1].IsNil() {
				return results
			}
			call.Value = valueOf(results[0])
		}
		call.Arguments, call.Asked = args.digest, fmt.Sprint(args.numbers)
		r.made[call.ID], r.Calls = call.Value, append(r.Calls, call)
	}
	return r.results(r.made[call.ID], original.Type())
}

func (r *Recorder) replayed(call Call, args arguments) (Value, bool) {
	if value, given := r.replay.Values[call.ID]; given {
		isAskedOtherwise := r.replay.SameNumbers && value.Asked != fmt.Sprint(args.numbers)
		if isFree := !r.replay.Varied[call.ID] && !isAskedOtherwise && value.Text != ""; !isFree || args.allow(value) {
			return value, isFree
		}
	}
	for _, candidate := range r.replay.Candidates {
		if value := (Value{Text: Bytes(candidate)}); (call.Function == "bcrypt" || call.Function == "genCA") && args.allow(value) {
			return value, true
		}
	}
	return Value{}, false
}

func valueOf(result reflect.Value) Value {
	if result.Kind() == reflect.Struct {
		return Value{Text: Bytes(result.FieldByName("Cert").String()), Key: Bytes(result.FieldByName("Key").String())}
	}
	return Value{Text: Bytes(fmt.Sprint(result))}
}

// results is the reverse of valueOf, with no error.
func (r *Recorder) results(value Value, function reflect.Type) (results []reflect.Value) {
	for out := range function.Outs() {
		results = append(results, reflect.New(out).Elem())
	}
	switch result := results[0]; result.Kind() {
	case reflect.Struct:
		result.FieldByName("Cert").SetString(string(value.Text))
		result.FieldByName("Key").SetString(cmp.Or(string(value.Key), r.replay.MissingKey))
	case reflect.Int:
		number, _ := strconv.ParseInt(string(value.Text), 10, 64) // allow has checked it
		result.SetInt(number)
	default:
		result.SetString(string(value.Text))
	}
	return results
}
