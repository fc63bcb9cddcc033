package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	numberCleaner = strings.NewReplacer("\u2212", "-", " ", "", "\u00A0", "", "\u202F", "", "'", "", "\u2019", "")
	plainNumber   = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	commaGroups   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	pointGroups   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
)

// Float reads a finite number, with a decimal point or comma, and perhaps with
// its thousands grouped.
func (r Row) Float(column int) (float64, error) {
	if n, err := strconv.Atoi(r.Text(column)); err == nil {
		return float64(n), nil
	}
	s := numberCleaner.Replace(r.Text(column))
	marks := strings.Count(s, ",") + strings.Count(s, ".")
	switch commas, points := commaGroups.MatchString(s), pointGroups.MatchString(s); {
	case marks == 1 && (commas && r.header.separator != ',' || points && r.header.separator == ';'):
		return 0, r.Errorf(column, "that could be thousands or decimals; leave out the thousands mark, or add a 0 to the decimals")
	case commas:
		s = strings.ReplaceAll(s, ",", "")
	case points && marks > 1:
		s = strings.ReplaceAll(s, ".", "")
	}
	s = strings.Replace(s, ",", ".", 1)
	v, err := strconv.ParseFloat(s, 64)
	if err != nil || !plainNumber.MatchString(s) {
		return 0, r.Errorf(column, "want a number")
	}
	return v, nil
}

// Int reads a whole number from least to most. It accepts "3.0".
func (r Row) Int(column int, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(r.Text(column), 10, 64)
	if err != nil {
		v, err := r.Float(column)
		if err != nil {
			return 0, err
		}
		if v != math.Trunc(v) || math.Abs(v) > 1<<53 {
			return 0, r.Errorf(column, "want a whole number")
		}
		n = int64(v)
	}
	if n < least || n > most {
		return 0, r.Errorf(column, "want a number from %d to %d", least, most)
	}
	return n, nil
}
