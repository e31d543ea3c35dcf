package prefix

import (
	"bytes"
	"strings"

	"edgelog/internal/parse/stamp"
)

var (
	facilities = [...]string{"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp",
		"ntp", "audit", "alert", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"}
	severities = [...]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}

	rfc5424         = Form{IsSyslog: true, HasData: true}
	rfc5424Words    = [...]Meaning{{Key: Time}, {Key: Host}, {Key: Module}, {Key: PID, IsTyped: true}, {Key: MsgID, IsTyped: true}}
	priorityMeaning = Meaning{Key: Priority}
)

func readPriority(text []byte) (priority, length int) {
	for ; length < min(len(text), 3) && text[length]-'0' <= 9; length++ {
		priority = priority*10 + int(text[length]-'0')
	}
	return priority, lengthIf(priority < len(facilities)*len(severities), length)
}

// SplitPriority names the two halves of a value for Priority.
func SplitPriority(text []byte) (facility, severity string) {
	priority, _ := readPriority(text)
	return facilities[priority/len(severities)], severities[priority%len(severities)]
}

// MnemonicSeverity names the severity within a mnemonic of Cisco's kind, such as LINK-3-UPDOWN or IFNET/4/STATE, if it is one.
func MnemonicSeverity(mnemonic []byte) string {
	for at := 2; at+2 < len(mnemonic); at++ {
		if digit := int(mnemonic[at] - '0'); (mnemonic[at-1] == '-' || mnemonic[at-1] == '/') && mnemonic[at+1] == mnemonic[at-1] && digit < len(severities) {
			return severities[digit]
		}
	}
	return ""
}

// LevelOfMessage returns the level that a message starts with, as <warn>, [error] or ERROR, or nil.
// A syslog daemon's file has no other.
func LevelOfMessage(msg []byte) []byte {
	word, closers := msg, " :"
	isEnclosed := len(msg) > 0 && (msg[0] == '<' || msg[0] == '[')
	if isEnclosed {
		word, closers = msg[1:], ">]"
	} else if len(msg) < 2 || msg[1] >= 'a' {
		return nil
	}
	if length := levelLength(word); length > 0 && length < len(word) && strings.IndexByte(closers, word[length]) >= 0 {
		return word[:length]
	}
	return nil
}

const kernelPanic = "Kernel panic - not syncing"

// IsKernelCrash reports whether the matched line is the kernel's, and tells of a panic or an oops.
func (m *Match) IsKernelCrash(line []byte) bool {
	msg := line[m.End:]
	switch last := m.values[max(m.count, 1)-1]; {
	case m.count == 0:
		return false
	case last.Key == Module && string(line[last.Start:last.End]) == "kernel":
		if len(msg) > 0 && msg[0] == '[' { // the uptime
			_, msg, _ = bytes.Cut(msg, []byte("] "))
		}
	case !m.Has(Uptime): // dmesg -T shows dates in its place
		return bytes.HasPrefix(msg, []byte(kernelPanic))
	case last.Key == Module: // as "Oops: " seems to be
		msg = line[last.Start:]
	}
	msg = bytes.TrimPrefix(msg, []byte("---[ end "))
	for _, start := range [...]string{kernelPanic, "Internal error: Oops", "Oops: ", "Unable to handle kernel ", "kernel BUG at ",
		"BUG: kernel NULL pointer", "BUG: unable to handle "} {
		if len(msg) >= len(start) && string(msg[:len(start)]) == start {
			return true
		}
	}
	return false
}

// FindRFC5424 is Find for the header of such a message. Files have them with no priority, but then with a stamp.
func (m *Match) FindRFC5424(line []byte) bool {
	at := 0
	if m.count = 0; len(line) > 0 && line[0] == '<' {
		_, length := readPriority(line[1:])
		if at = length + len("<>"); length == 0 || at > len(line) || line[at-1] != '>' {
			return false
		}
		m.add(&priorityMeaning, 1, 1+length)
	}
	if !bytes.HasPrefix(line[at:], []byte("1 ")) {
		return false
	}
	hasPriority := at > 0
	at += len("1 ")
	var time []byte
	for i := range rfc5424Words {
		length := bytes.IndexByte(line[at:], ' ')
		if length <= 0 || length > maxHostBytes || bytes.IndexByte(line[at:at+length], '\n') >= 0 {
			return false
		}
		if i == 0 {
			time = line[at : at+length]
		}
		if length > 1 || line[at] != '-' {
			m.add(&rfc5424Words[i], at, at+length)
		}
		at += length + 1
	}
	m.Form, m.End = &rfc5424, at
	return hasPriority && (string(time) == "-" || time[0]-'0' <= 9 && bytes.IndexByte(time, ':') > 0) || stamp.Length(time) == len(time)
}
