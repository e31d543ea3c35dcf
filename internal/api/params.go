// Package api defines the requests and replies that the server and its clients share.
// Each parameter is declared once, and is both a URL parameter and a command's flag.
package api

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Kind says how a parameter is given.
type Kind uint8

// The kinds.
const (
	Single   Kind = iota // one value
	Repeated             // any number of values
	Switch               // true or false; a bare name is true
)

// A Param is one parameter of the request R.
type Param[R any] struct {
	Name    string // in a URL; the flag has dashes for underscores
	Short   string // the flag's letter, if any
	Kind    Kind
	Help    string   // a back-quoted word names the value; with no help there is no flag
	Choices []string // for shell completion
	Set     func(request *R, value string) error
	// Finish, if set, completes a group of parameters that all have the same one. It runs once, after every
	// Set, if any of the group was given. A request has at most one such group.
	Finish func(request *R) error
}

// Params lists a request's parameters in the order that they are applied.
type Params[R any] []Param[R]

// A ParamError says what is wrong with one parameter.
type ParamError struct {
	Name  string
	Cause error
}

func (e *ParamError) Error() string { return e.Name + ": " + e.Cause.Error() }

// FlagName spells a parameter's name as a flag.
func FlagName(name string) string { return strings.ReplaceAll(name, "_", "-") }

// Decode applies values to request. Their names may be spelled as flags too, or as the flags' letters.
func (params Params[R]) Decode(values url.Values, request *R) error {
	given := make([][]string, len(params))
	for name, list := range values {
		canonical := strings.ReplaceAll(name, "-", "_")
		i := slices.IndexFunc(params, func(p Param[R]) bool { return p.Name == canonical || p.Short != "" && p.Short == name })
		if i < 0 {
			return &ParamError{name, fmt.Errorf("unknown parameter; this route takes %s", params.names())}
		}
		given[i] = append(given[i], list...)
	}
	finish := func(*R) error { return nil }
	for i, param := range params {
		if len(given[i]) > 0 && param.Finish != nil {
			finish = param.Finish
		}
		if param.Kind != Repeated {
			if err := RefuseRepeat(param.Name, given[i]); err != nil {
				return err
			}
		}
		for _, value := range given[i] {
			if err := param.Set(request, value); err != nil {
				return &ParamError{param.Name, err}
			}
		}
	}
	return finish(request)
}

// RefuseRepeat fails if a parameter that takes one value was given several.
func RefuseRepeat(name string, values []string) error {
	if len(values) > 1 {
		return &ParamError{name, fmt.Errorf("takes one value, and was given %d", len(values))}
	}
	return nil
}

func (params Params[R]) names() string {
	if len(params) == 0 {
		return "none"
	}
	names := make([]string, len(params))
	for i, param := range params {
		names[i] = param.Name
	}
	return strings.Join(names, ", ")
}

// Only gives the parameters that have these names.
func (params Params[R]) Only(names ...string) Params[R] {
	return slices.DeleteFunc(slices.Clone(params), func(p Param[R]) bool { return !slices.Contains(names, p.Name) })
}

// Without gives the parameters that have other names.
func (params Params[R]) Without(names ...string) Params[R] {
	return slices.DeleteFunc(slices.Clone(params), func(p Param[R]) bool { return slices.Contains(names, p.Name) })
}

// ForPart gives a request the parameters of another that it holds.
func ForPart[R, Part any](params Params[Part], part func(*R) *Part) Params[R] {
	all := redirect(params, func(request *R, p Param[Part], value string) error { return p.Set(part(request), value) })
	for i, p := range params {
		if p.Finish != nil {
			all[i].Finish = func(request *R) error { return p.Finish(part(request)) }
		}
	}
	return all
}

// keptFilters are FilterParams for a request that keeps them as text, to be decoded later.
func keptFilters[R any](keep func(request *R, name, value string) error) Params[R] {
	return redirect(FilterParams, func(request *R, p Param[Query], value string) error { return keep(request, p.Name, value) })
}

// redirect gives the same parameters to another kind of request, whose values all go to set.
func redirect[R, From any](params Params[From], set func(request *R, p Param[From], value string) error) Params[R] {
	all := make(Params[R], len(params))
	for i, p := range params {
		all[i] = Param[R]{Name: p.Name, Short: p.Short, Kind: p.Kind, Help: p.Help, Choices: p.Choices,
			Set: func(request *R, value string) error { return set(request, p, value) }}
	}
	return all
}
