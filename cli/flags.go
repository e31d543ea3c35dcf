package cli

import (
	"errors"
	"net/url"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"edgelog/internal/api"
	"edgelog/internal/config"
)

// addParams gives cmd a flag for each parameter, and returns where their values collect.
func addParams[R any](cmd *cobra.Command, params api.Params[R]) url.Values {
	values := url.Values{}
	cmd.Flags().SortFlags = false
	for _, param := range params {
		if param.Help == "" {
			continue
		}
		name := api.FlagName(param.Name)
		flag := cmd.Flags().VarPF(paramFlag{values, param.Name, param.Kind}, name, param.Short, param.Help)
		if param.Kind == api.Switch {
			flag.NoOptDefVal = "true"
		}
		_ = cmd.RegisterFlagCompletionFunc(name, completion(name, param.Choices))
	}
	return values
}

type paramFlag struct {
	values url.Values
	name   string
	kind   api.Kind
}

func (f paramFlag) String() string { return "" }

func (f paramFlag) Type() string {
	if f.kind == api.Switch {
		return "bool"
	}
	return "string"
}

func (f paramFlag) Set(value string) error {
	if f.kind != api.Repeated {
		f.values.Del(f.name) // refuseRepeats lets only equal values through
	}
	f.values.Add(f.name, value)
	return nil
}

// refuseRepeats fails if the command line gives different values to a flag that holds only one.
// The flag library would silently keep the last, so the arguments are read a second time here.
func refuseRepeats(cmd *cobra.Command, args []string) error {
	if cmd.DisableFlagParsing {
		return nil
	}
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	given := map[string]string{}
	return flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		if earlier, repeated := given[flag.Name]; repeated && earlier != value && !isRepeatable(flag) {
			return usagef("--%s takes one value, and was given %q and %q", flag.Name, earlier, value)
		}
		given[flag.Name] = value
		return nil
	})
}

// isRepeatable reports whether a flag keeps every value that it is given.
func isRepeatable(flag *pflag.Flag) bool {
	switch value := flag.Value.(type) {
	case paramFlag:
		return value.kind == api.Repeated
	case *commaList, pflag.SliceValue:
		return true
	}
	return false
}

// decodeFlags reads the values as the server will, so that a mistake is found before any work.
func decodeFlags[R any](params api.Params[R], values url.Values, request *R) error {
	err := params.Decode(values, request)
	if bad, ok := errors.AsType[*api.ParamError](err); ok {
		return usagef("--%s: %v", api.FlagName(bad.Name), bad.Cause)
	}
	return err
}

// decodeSearch is decodeFlags for a command whose arguments are text to look for.
func decodeSearch[R any](params api.Params[R], values url.Values, words []string, request *R) error {
	values["q"] = words
	passZone(values)
	return decodeFlags(params, values, request)
}

// addSettings adds flags that override the configuration.
func addSettings(flags *pflag.FlagSet, names ...string) {
	for _, setting := range config.Overrides {
		if slices.Contains(names, setting.Flag) {
			flags.String(setting.Flag, "", setting.Help)
		}
	}
}
