package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"edgelog/internal/text/units"
)

type sizeFlag int64

func (f *sizeFlag) Type() string { return "size" }

func (f *sizeFlag) String() string {
	if *f%1e9 == 0 { // cards are sold in these
		return fmt.Sprintf("%d GB", *f/1e9)
	}
	return units.FormatSize(int64(*f))
}

func (f *sizeFlag) Set(text string) error {
	size, err := units.ParseSize(text)
	*f = sizeFlag(size)
	return err
}

type positiveFlag float64

func (f *positiveFlag) Type() string { return "number" }

func (f *positiveFlag) String() string { return fmt.Sprint(float64(*f)) }

func (f *positiveFlag) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	*f = positiveFlag(number)
	if err != nil || !(number > 0) || math.IsInf(number, 0) {
		return errors.New("it must be a number more than 0")
	}
	return nil
}

// A commaList is a repeatable flag. As a setting, it is its values with commas between.
type commaList []string

func (l *commaList) Type() string { return "string" }

func (l *commaList) String() string { return strings.Join(*l, ",") }

func (l *commaList) Set(value string) error { *l = append(*l, value); return nil }
