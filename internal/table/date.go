package table

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var numericDate = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})\b`)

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

type dateOrder uint8

const (
	dayFirst dateOrder = 1 << iota
	monthFirst
)

// Dates reads a column of dates. Whether 01/02/2024 starts with the day is decided by the
// column's other rows, so read them all, check Err, and only then call Time.
type Dates struct {
	// Column is the index of the column.
	Column int

	order dateOrder
	// doubt is about the first date that depends on the order.
	doubt error
	// The next row most often has the same text as the last, and nearly always its layout.
	lastText, lastLayout string
	last                 Date
}

// Date is a moment that Dates has read. It is small, as a caller keeps one for each row.
type Date struct {
	seconds int64
	nanos   int32
	// shift is the seconds to add if the month comes first.
	shift int32
}

// Read reads a date, perhaps with a time, in UTC unless it gives a zone.
func (d *Dates) Read(row Row) (Date, error) {
	s := row.Text(d.Column)
	if s == d.lastText && s != "" {
		return d.last, nil
	}
	readings := [2]string{s, s}
	if m := numericDate.FindStringSubmatch(s); m != nil {
		first, _ := strconv.Atoi(m[1])
		second, _ := strconv.Atoi(m[2])
		clock := s[len(m[0]):]
		readings = [2]string{m[3] + "-" + m[2] + "-" + m[1] + clock, m[3] + "-" + m[1] + "-" + m[2] + clock}
		switch {
		case second > 12:
			d.order |= monthFirst
			readings[0] = readings[1]
		case first > 12, strings.Contains(m[0], "."): // nobody puts the month first with points
			d.order |= dayFirst
			readings[1] = readings[0]
		}
		if d.order == dayFirst|monthFirst {
			return Date{}, row.Errorf(d.Column, "some dates start with the day and some with the month; write dates as YYYY-MM-DD")
		}
	}
	t, ok := d.parse(readings[0])
	if !ok {
		return Date{}, row.Errorf(d.Column, "want a date as YYYY-MM-DD")
	}
	d.lastText, d.last = s, Date{seconds: t.Unix(), nanos: int32(t.Nanosecond())}
	if readings[1] != readings[0] {
		other, _ := d.parse(readings[1])
		d.last.shift = int32(other.Unix() - t.Unix())
	}
	if d.last.shift != 0 && d.doubt == nil {
		d.doubt = row.Errorf(d.Column, "the day or the month could come first; write dates as YYYY-MM-DD")
	}
	return d.last, nil
}

func (d *Dates) parse(s string) (time.Time, bool) {
	if t, err := time.Parse(d.lastLayout, s); err == nil && s != "" {
		return t, true
	}
	for _, clock := range clockLayouts {
		for _, date := range dateLayouts {
			if t, err := time.Parse(date+clock, s); err == nil {
				d.lastLayout = date + clock
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// Err names a date that could be read in two ways, if no row has shown which is right.
func (d *Dates) Err() error {
	if d.order == 0 {
		return d.doubt
	}
	return nil
}

// Time returns the moment that a date stands for.
func (d *Dates) Time(date Date) time.Time {
	if d.order == monthFirst {
		date.seconds += int64(date.shift)
	}
	return time.Unix(date.seconds, int64(date.nanos)).UTC()
}
