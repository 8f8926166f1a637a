// Package fleet ships receipt logs over NATS JetStream and collects them.
//
// A [Shipper] publishes its log in signed messages. A [Collector] verifies them,
// appends them to its copy, and answers with what is durable there. The shipper
// goes by those answers alone, so the broker may lose, repeat or reorder anything.
// The answers are signed, so it cannot make them up either.
//
// Every answer sets a new challenge, and a message that repeats the current one is
// fresh. Any message of a host's can extend its copy, but only a fresh one counts
// as contact or raises an alarm. That tells a host that was rolled back from an
// old message that was played again, with no clocks.
//
// A [Store] is the collector's folder. It can be read and decided on while a
// collector runs.
package fleet
