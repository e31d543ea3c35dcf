// Package prefix recognises the ways in which programs start a line, and finds the values there.
package prefix

import (
	"slices"
	"sync"

	"edgelog/store/record"
)

// A Form is a prefix that one kind of program writes. It has one spelling from each of its choices, in turn, and the rest of the
// record is the message. In a spelling, a space is one or more blanks, an escape is any colour codes,
// and {name} is one of the placeholders.
type Form struct {
	choices [][]string

	Level  record.Level // of a dump
	Rest   Key          // of the rest of the record
	Closer string       // that ends the record

	IsSyslog  bool
	HasData   bool // RFC 5424's structured data follows
	IsDump    bool // the prefix is part of the message, and registers or frames follow
	OwnsLines bool // whatever follows without a prefix is part of the record
	EndsNamed bool // the logger's name may end the line, as in (kafka.log.Log)
}

// forms are the prefixes that the general rules (general.go) do not cover. They are tried first, and in order.
// Each may have a colour code before it.
var forms = sync.OnceValue(func() *step {
	type c = [][]string
	var (
		tags = []string{"{module}[{pid}]: ", "{module}: ", "{module}[{pid}] ", "%{mnemonic}: ", "%{mnemonic} : ", "{model}: {module}[{pid}]: ", "{model}: {module}: ", ""}
		// A word is surely the host only before a tag. UniFi puts its model between them.
		hostAndTag = []string{"{host} {module}[{pid}]: ", "{likely host} {module}: ", "{host} {module}[{pid}] ",
			"{host} %{mnemonic}: ", "{host} : %{mnemonic}: ", "{host} {model}: {module}[{pid}]: ", "{host} {model}: : {module}[{pid}]: ",
			"{host} {model}: {module}: ", "{host} {model}: ",
			"{host} {host again} {module}[{pid}]: ", "{host} {host again} {module}: ",
			"{host} %%{mnemonic}[{counter}]:", "{host} %%{mnemonic}: ", "{host} %%{mnemonic}:",
			// A syslog daemon puts its own stamp and the sender before what Cisco's devices send.
			"{host} {counter}: {own time}: %{mnemonic}: ", "{host} {counter}: *{own time}: %{mnemonic}: "}
		ciscoStamps = []string{"{time}: ", "*{time}: ", ".{time}: "}
	)
	return compile([]Form{
		// Syslog.
		{IsSyslog: true, choices: c{{"<{pri}>", "<{pri}> "}, {"{time}: ", "{time} "}, slices.Concat(hostAndTag, tags)}},
		{IsSyslog: true, choices: c{{"<{pri}>"}, {"{counter}: ", ": "}, {"{log_number}: ", "{host}: {log_number}: ", "{host}: ", ""}, ciscoStamps, tags}},
		{IsSyslog: true, choices: c{{"<{pri}>"}, {"[ {uptime}] ", "[{uptime}] ", "{counter}: ", ""}, tags}},
		// OpenWrt and BusyBox, the files of syslog daemons and journalctl, and what Cisco's devices show.
		{IsSyslog: true, choices: c{{"{time} "}, {"{facility}.{level} ", "{host} {facility}.{level} "}, tags}},
		{IsSyslog: true, choices: c{{"{syslog time} "}, hostAndTag}},
		{IsSyslog: true, choices: c{{"{time} "}, {hostAndTag[0], tags[0], "{host} %{mnemonic}: ", "{host} %%{mnemonic}[{counter}]:"}}},
		{IsSyslog: true, choices: c{{"{time}: ", "*{time}: ", ".{time}: ", "{counter}: {time}: ", "{counter}: *{time}: "}, {"%{mnemonic}: "}}},
		// logcat: threadtime, time and brief.
		{choices: c{{"{short time} ", "{time} "}, {"{pid} {tid} {letter} : ", "{pid} {tid} {letter} {tag}: ", "{letter}/{tag}( {pid}): ", "{letter}/{tag}({pid}): "}}},
		{choices: c{{"{letter}/{tag}( {pid}): ", "{letter}/{tag}({pid}): "}}},
		// ESP-IDF, Arduino on ESP32, and ESPHome.
		{choices: c{{"{letter} ({uptime_ms}) ", "{letter} ({short time}) ", "{letter} ({clock}) "}, {"{tag}: ", "{module}:", ""}}},
		{choices: c{{"[ {uptime_ms}]", "[{uptime_ms}]", "[{clock}]\x1b", "[{time}]\x1b"}, {"[{letter}][{module}:{line}]", "[{letter}][{module}]"}, {": ", " "}}},
		{choices: c{{"[{letter}][{module}:{line}]", "[{letter}][{module}]"}, {": ", " "}}},
		// Zephyr, and its minimal form, which MCUboot uses.
		{choices: c{{"[{uptime clock}] \x1b<{level}> ", "[ {uptime}] \x1b<{level}> ", "[{time},{micros}] \x1b<{level}> ", "<{level}> "}, {"{module}: ", ""}}},
		{choices: c{{"{letter}: "}}},
		// dmesg.
		{choices: c{{"[ {uptime}]", "[{uptime}]"}, {" ", "[{thread}] "}, {"{logger}: ", ""}}},
		{choices: c{{"{facility} :", "{facility}:"}, {"{level} : ", "{level}: "}, {"[ {uptime}] ", "[{uptime}] "}, {"{logger}: ", ""}}},
		// klog and glog.
		{OwnsLines: true, choices: c{{"{letter}{short time} {pid} {module}:{line}] "}}},
		// Ruby's Logger.
		{OwnsLines: true, choices: c{{"{letter}, [{time} #{pid}] "}, {"DEBUG -- ", "INFO -- ", "WARN -- ", "ERROR -- ", "FATAL -- "}, {"{module}: ", ": "}}},
		// Web servers' access logs.
		{choices: c{{"{client} - - [{time}] ", "{client} - {user} [{time}] "}}},
		// Quoted columns whose last is not escaped, as EVerest writes them.
		{OwnsLines: true, Rest: Data, Closer: `"`, choices: c{{`"{time}","{module}","{msg}","`}}},
		// Crashes of Go programs, Linux and ESP chips.
		{IsDump: true, Level: record.Fatal, choices: c{{"panic: ", "fatal error: ", "Guru Meditation Error: ", "Core {core} panic'ed",
			"abort() was called", "assert failed: ", "Exception ({core}):", "Soft WDT reset", "***ERROR*** A stack overflow", "ESP_ERROR_CHECK failed: ",
			"Kernel panic - not syncing", "CORRUPT HEAP: ", "Stack smashing protect failure", "Brownout detector was triggered"}}},
	})
})

// nameTables have the spellings of the names that may end a general prefix.
type nameTables struct {
	afterBoth   *step // a time and a level
	afterThread *step // those, and a name in square brackets, which is the thread if another follows
	afterOne    *step // a stamp alone, or a level in brackets
	afterColon  *step // a level and a colon, as Python writes by default
}

var lastNames = sync.OnceValue(func() nameTables {
	table := func(spellings ...string) *step { return compile([]Form{{choices: [][]string{spellings}}}) }
	return nameTables{
		afterBoth: table("[{thread}] {module} - ", "[{thread}] {logger}: ", "[{tag}] - ", "[{module}]: ", "[{module}] ",
			"{pid} --- [{thread}] {module} : ", "{pid} --- [{application}] [{thread}] {module} : ",
			"({thread}) [{module}] ", "({thread}) {logger}: ", "{logger} - ", "{logger} -- ", "{logger}: ", "{logger} | ", "{logger}|", "{logger}\t"),
		afterThread: table("{module} - ", "[{module}]: ", "{dotted}: ", "{dotted} : "),
		afterOne:    table("[{module}]: ", "[{module}] "),
		afterColon:  table("{module}:"),
	}
})
