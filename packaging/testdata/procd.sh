#!/bin/sh
# Stands in for OpenWrt's /etc/rc.common: it runs one function of an init script, and prints what that asks of procd.
procd_open_instance() { :; }
procd_close_instance() { :; }
procd_set_param() { echo "$*"; }
procd_add_jail() { echo "jail $*"; }
procd_send_signal() { echo "signal $*"; }
. "$1"
"$2_service"
