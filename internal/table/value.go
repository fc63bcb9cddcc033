package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	numberCleaner = strings.NewReplacer("\u2212", "-", " ", "", "\u00A0", "", "\u202F", "", "'", "", "\u2019", "")
	plainNumber   = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	commaGroups   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	pointGroups   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	numericDate   = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})\b`)
)

// Float reads a finite number, with a decimal point or comma, and perhaps with
// its thousands grouped.
func (r Row) Float(column int) (float64, error) {
	s := numberCleaner.Replace(r.Text(column))
	marks := strings.Count(s, ",") + strings.Count(s, ".")
	switch commas, points := commaGroups.MatchString(s), pointGroups.MatchString(s); {
	case marks == 1 && (commas && r.table.separator != ',' || points && r.table.separator == ';'):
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

type dateOrder uint8

const (
	dayFirst dateOrder = 1 << iota
	monthFirst
)

var (
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Monday, January 2, 2006",
	}
	clockLayouts = []string{
		"", "T15:04:05Z07:00", " 15:04:05Z07:00", "T15:04:05Z0700", "T15:04:05", " 15:04:05", "T15:04", " 15:04",
		" 3:04:05 PM", " 3:04 PM", " 15:04:05 UTC",
	}
)

// Date reads a date, perhaps with a time, in UTC unless it gives a zone. Whether
// 01/02/2024 starts with the day is decided by the column's other rows.
func (r Row) Date(column int) (time.Time, error) {
	s := r.Text(column)
	if m := numericDate.FindStringSubmatch(s); m != nil {
		day, month := m[1], m[2]
		switch order := r.table.orderOf(column); {
		case order == monthFirst:
			day, month = month, day
		case order != dayFirst && day != month:
			return time.Time{}, r.Errorf(column, "the day or the month could come first; write dates as YYYY-MM-DD")
		}
		s = m[3] + "-" + month + "-" + day + s[len(m[0]):]
	}
	for _, clock := range clockLayouts {
		for _, date := range dateLayouts {
			if t, err := time.Parse(date+clock, s); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, r.Errorf(column, "want a date as YYYY-MM-DD")
}

func (t *Table) orderOf(column int) dateOrder {
	order, known := t.dayOrder[column]
	if known {
		return order
	}
	for _, row := range t.Rows {
		if m := numericDate.FindStringSubmatch(row.Text(column)); m != nil {
			// Nobody puts the month first in a date with points.
			if first, _ := strconv.Atoi(m[1]); first > 12 || strings.Contains(m[0], ".") {
				order |= dayFirst
			}
			if second, _ := strconv.Atoi(m[2]); second > 12 {
				order |= monthFirst
			}
		}
	}
	if t.dayOrder == nil {
		t.dayOrder = map[int]dateOrder{}
	}
	t.dayOrder[column] = order
	return order
}
