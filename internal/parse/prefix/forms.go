// Package prefix recognises the ways in which programs start a line, and finds the values there.
package prefix

import (
	"sync"

	"edgelog/store/record"
)

// A Form is one such way. It has one spelling from each of its choices, in turn, and the rest of the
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

// forms are tried in order. Each may have a colour code before it.
var forms = sync.OnceValue(func() *step {
	type c = [][]string
	var (
		tags    = []string{"{module}[{pid}]: ", "{module}: ", "{module}[{pid}] ", ""}
		hostTag = []string{"{host} {module}[{pid}]: ", "{host} {module}: ", "{host} {module}[{pid}] "}
		stamps  = []string{"{time} - ", "{time} | ", "{time}: ", "{time} ", "[{time}] ", "[{time}]", "{time}|", "{time},", "{time};"}
		levels  = []string{"{LEVEL} - ", "{LEVEL} | ", "{LEVEL} ", "[{level}] ", "[{level}]", "[ {level}] ", "[{level} ] ", "{level}: ", "<{level}> ",
			"{level}\t", "{LEVEL}|", "{LEVEL},", "{LEVEL};"}
		sources = []string{"[{thread}] {module} - ", "[{thread}] {logger}: ", "[{module}] ", "{pid} --- [{thread}] {module} : ",
			"{pid} --- [{application}] [{thread}] {module} : ", "({thread}) [{module}] ",
			"{logger} - ", "{logger}: ", "{logger} | ", ""}
	)
	return compile([]Form{
		// Syslog. A word is the host only between a stamp and a tag.
		{IsSyslog: true, choices: c{{"<{pri}>", "<{pri}> "}, {"{time}: ", "{time} "}, append(hostTag[:3:3], tags...)}},
		{IsSyslog: true, choices: c{{"<{pri}>"}, {"[ {uptime}] ", "[{uptime}] ", ""}, tags}},
		// OpenWrt and BusyBox, then the files of syslog daemons and journalctl.
		{IsSyslog: true, choices: c{{"{time} "}, {"{facility}.{level} ", "{host} {facility}.{level} "}, tags}},
		// log4j, logback, Python's logging, Spring, zap, spdlog, nginx and their like.
		{OwnsLines: true, EndsNamed: true, choices: c{stamps, levels, sources}},
		{OwnsLines: true, choices: c{stamps, {"[{thread}] {LEVEL} {module} - ", "{module} - {LEVEL} - ", "[{module}] {LEVEL} ", "[{module}] [{level}] ",
			"[{thread}] {LEVEL} ", "{logger} {LEVEL} ", "[{pid}] [{level}] ", "[{module}:{level}] "}}},
		// logback's default, which has no date, and Celery.
		{OwnsLines: true, choices: c{{"{clock} [{thread}] {LEVEL} {module} - ", "[{time}: {LEVEL}/{thread}] "}}},
		{IsSyslog: true, choices: c{{"{time} "}, {"{syslog host} {module}[{pid}]: ", "{syslog host} {module}: ", "{syslog host} {module}[{pid}] "}}},
		{IsSyslog: true, choices: c{{"{time} "}, {hostTag[0], tags[0]}}},
		// logcat: threadtime, time and brief.
		{choices: c{{"{short time} ", "{time} "}, {"{pid} {tid} {letter} : ", "{pid} {tid} {letter} {tag}: ", "{letter}/{tag}( {pid}): ", "{letter}/{tag}({pid}): "}}},
		{choices: c{{"{letter}/{tag}( {pid}): ", "{letter}/{tag}({pid}): "}}},
		// A stamp alone.
		{choices: c{stamps, {"[{module}] ", ""}}},
		// ESP-IDF, Arduino on ESP32, and ESPHome.
		{choices: c{{"{letter} ({uptime_ms}) ", "{letter} ({short time}) ", "{letter} ({clock}) "}, {"{tag}: ", "{module}:", ""}}},
		{choices: c{{"[ {uptime_ms}]", "[{uptime_ms}]", "[{clock}]"}, {"[{letter}][{module}:{line}]", "[{letter}][{module}]"}, {": ", " "}}},
		// Zephyr, and its minimal form, which MCUboot uses.
		{choices: c{{"[{uptime clock}] \x1b<{level}> ", "[ {uptime}] \x1b<{level}> ", "[{time},{micros}] \x1b<{level}> ", "<{level}> "}, {"{module}: ", ""}}},
		{choices: c{{"{letter}: "}}},
		// dmesg.
		{choices: c{{"[ {uptime}]", "[{uptime}]"}, {" ", "[{thread}] "}, {"{logger}: ", ""}}},
		{choices: c{{"{facility} :", "{facility}:"}, {"{level} : ", "{level}: "}, {"[ {uptime}] ", "[{uptime}] "}, {"{logger}: ", ""}}},
		// klog and glog.
		{OwnsLines: true, choices: c{{"{letter}{short time} {pid} {module}:{line}] "}}},
		// The level first, as in Python's default; Rust's env_logger.
		{OwnsLines: true, choices: c{levels, stamps, sources}},
		{OwnsLines: true, choices: c{{"[{time} {LEVEL} {module}] "}}},
		{choices: c{{"{LEVEL}:{module}:", "[{level}] [{module}] ", "[{level}] ", "{LEVEL}: ", "{LEVEL} "}}},
		// Web servers' access logs.
		{choices: c{{"{client} - - [{time}] ", "{client} - {user} [{time}] "}}},
		// Quoted columns whose last is not escaped, as EVerest writes them.
		{OwnsLines: true, Rest: Data, Closer: `"`, choices: c{{`"{time}","{module}","{msg}","`}}},
		// Crashes of Go programs and of ESP chips.
		{IsDump: true, Level: record.Fatal, choices: c{{"panic: ", "fatal error: ", "Guru Meditation Error: ", "Core {core} panic'ed",
			"abort() was called", "assert failed: ", "Exception ({core}):", "Soft WDT reset", "***ERROR*** A stack overflow", "ESP_ERROR_CHECK failed: ",
			"CORRUPT HEAP: ", "Stack smashing protect failure", "Brownout detector was triggered"}}},
	})
})
