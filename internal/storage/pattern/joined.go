package pattern

// joined takes a variable of several words that includes text[start:end], such as an address.
// It returns the variable's end, or 0 if there is none.
func (s *Splitter) joined(start, end int) int {
	text := s.text
	if end-start <= 3 && end < len(text) && text[end] == '.' {
		value, length := readIPv4(text[start:])
		if length > 0 {
			s.take(start, start+length, ipv4, 0, value)
			return start + length
		}
	}
	switch end - start {
	case 2:
		if after := s.takeMAC(start); after > 0 {
			return after
		}
		if units, arg, length := readClock(text[start:]); length > 0 {
			s.take(start, start+length, clock, arg, units)
			return start + length
		}
	case 4:
		if units, arg, length := readStamp(text[start:]); length > 0 {
			s.take(start, start+length, stamp, arg, units)
			return zoneEnd(text, start+length)
		}
	case 8:
		return s.takeUUID(start)
	}
	return 0
}

func readIPv4(text []byte) (value int64, length int) {
	for part := range 4 {
		end, octet := length, int64(0)
		for ; end < len(text) && text[end]-'0' <= 9 && end-length <= 3; end++ {
			octet = octet*10 + int64(text[end]-'0')
		}
		if end == length || octet > 255 || text[length] == '0' && end-length > 1 || isPoint(text, end) != (part < 3) {
			return 0, 0
		}
		value, length = value<<8|octet, end+1
	}
	return value, length - 1
}

const macBytes = len("01:23:45:67:89:ab")

// takeMAC takes the address that has the pair of digits at the given place.
func (s *Splitter) takeMAC(start int) int {
	text := s.text
	// Pairs of letters alone were passed over on the way here.
	for start-3 >= s.copied && class[text[start-1]]&joiner != 0 && isHex(classesOf(text[start-3:start-1])) &&
		(start == 3 || class[text[start-4]]&alnum == 0) {
		start -= 3
	}
	value, seen, ok := readMAC(text[start:])
	if !ok {
		return 0
	}
	form := macLower
	if seen&upper != 0 {
		form = macUpper
	}
	s.take(start, start+macBytes, form, text[start+2], value)
	return start + macBytes
}

func readMAC(text []byte) (value int64, seen uint8, ok bool) {
	if len(text) < macBytes || text[2] != ':' && text[2] != '-' {
		return 0, 0, false
	}
	for at := 0; at < macBytes; at += 3 {
		if at > 0 && text[at-1] != text[2] {
			return 0, 0, false
		}
		high, low := text[at], text[at+1]
		if class[high]&alnum == 0 || class[low]&alnum == 0 {
			return 0, 0, false
		}
		seen, value = seen|class[high]|class[low], value<<8|int64(hexDigit(high)<<4|hexDigit(low))
	}
	return value, seen, isHex(seen)
}

func (s *Splitter) takeUUID(start int) int {
	groups := [...][2]int{{0, 8}, {9, 13}, {14, 18}, {19, 23}, {24, 36}}
	text := s.text[start:]
	if len(text) < 36 {
		return 0
	}
	var seen uint8
	for _, group := range groups {
		if group[0] > 0 && text[group[0]-1] != '-' {
			return 0
		}
		seen |= classesOf(text[group[0]:group[1]])
	}
	if !isHex(seen) {
		return 0
	}
	for _, group := range groups {
		s.takeHexGroup(start+group[0], start+group[1], seen, group[1] == 36)
	}
	return start + 36
}

// zoneEnd passes over an offset such as +02:00 after a stamp. It seldom changes, so it stays literal.
func zoneEnd(text []byte, at int) int {
	end := at + len("+02:00")
	if end <= len(text) && (text[at] == '+' || text[at] == '-') && text[at+3] == ':' && pair(text, at+1) <= 14 && pair(text, at+4)%15 == 0 &&
		(end == len(text) || class[text[end]]&(alnum|joiner) == 0) {
		return end
	}
	return at
}

// ReadStamp reads a date and time such as 2006-01-02T15:04:05.000 at the start of text, as if in
// UTC. The length is 0 if there is none.
func ReadStamp(text []byte) (nanoseconds int64, length int) {
	units, arg, length := readStamp(text)
	return units * powers[9-arg&fraction], length
}

// readStamp counts in units of the last digit, from 1970.
func readStamp(text []byte) (units int64, arg byte, length int) {
	const date = len("2006-01-02T")
	if len(text) < date || text[4] != '-' || text[7] != '-' || text[10] != 'T' && text[10] != ' ' {
		return 0, 0, 0
	}
	century, yearInCentury, month, day := pair(text, 0), pair(text, 2), pair(text, 5), pair(text, 8)
	year := century*100 + yearInCentury
	if yearInCentury > 99 || year < 1970 || year > 2200 || month < 1 || month > 12 || day < 1 {
		return 0, 0, 0
	}
	if day > 28 && int64(day) > daysSince1970(year, month+1, 1)-daysSince1970(year, month, 1) {
		return 0, 0, 0
	}
	units, arg, length = readClock(text[date:])
	if length == 0 {
		return 0, 0, 0
	}
	units += daysSince1970(year, month, day) * 86400 * powers[arg&fraction]
	if text[10] == 'T' {
		arg |= withT
	}
	return units, arg, date + length
}

func daysSince1970(year, month, day int) int64 {
	// Years start in March here, which puts the leap day last.
	month -= 3
	if month < 0 {
		year, month = year-1, month+12
	}
	const marchOfYear0 = 719468
	return int64(year*365 + year/4 - year/100 + year/400 + (153*month+2)/5 + day - 1 - marchOfYear0)
}

// readClock counts in units of the last digit, from midnight.
func readClock(text []byte) (units int64, arg byte, length int) {
	length = len("15:04:05")
	if len(text) < length || text[2] != ':' || text[5] != ':' {
		return 0, 0, 0
	}
	hour, minute, second := pair(text, 0), pair(text, 3), pair(text, 6)
	if hour > 23 || minute > 59 || second > 59 {
		return 0, 0, 0
	}
	units = int64(hour*3600 + minute*60 + second)
	if length == len(text) || text[length] != '.' && text[length] != ',' {
		return units, 0, length
	}
	decimals := text[length+1 : skip(text, length+1, digits)]
	if len(decimals) == 0 || len(decimals) > 9 {
		return units, 0, length
	}
	arg = byte(len(decimals))
	if text[length] == ',' {
		arg |= withComma
	}
	return decimalValue(units, decimals), arg, length + 1 + len(decimals)
}

// pair reads two digits. It gives more than 99 for anything else.
func pair(text []byte, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(tens)*10 + int(ones)
}
