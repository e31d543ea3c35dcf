package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/internal/text/units"
)

// These read one value of a parameter into its place in a request.

func setSwitch(to *bool, value string) (err error) {
	if value == "" {
		value = "true"
	}
	if *to, err = strconv.ParseBool(value); err != nil {
		return fmt.Errorf("%q is neither true nor false", value)
	}
	return nil
}

func setText(to *string, value string) error {
	*to = value
	return nil
}

func addText(to *[]string, value string) error {
	*to = append(*to, value)
	return nil
}

// SetChoice stores value if it is one of the choices.
func SetChoice[T ~string](to *T, value string, choices []string) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("%q is not one of %s", value, strings.Join(choices, ", "))
	}
	*to = T(value)
	return nil
}

func setCount(to *int, text string, most int) (err error) {
	if *to, err = strconv.Atoi(text); err != nil || *to < 0 || *to > most {
		return fmt.Errorf("%q is not a number of records from 0 to %d", text, most)
	}
	return nil
}

func setDuration(to **time.Duration, text string) error {
	span, err := units.ParseDuration(text)
	*to = &span
	return err
}

func setZone(to **time.Location, name string) (err error) {
	*to, err = units.LoadZone(name)
	return err
}

func setColdURL(to *string, text string) (err error) {
	*to, err = cold.ParseURL(text)
	return err
}
