// The body of a function that makes a question's call, and throws the answer. See ../src/oracle.rs.
/* global question, callee, marker */

/**
 * The same text for equal values. Throws unless the value is plain data.
 * @param {any} value
 * @returns {string}
 */
function literal(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (value === null || ["number", "boolean", "undefined"].includes(typeof value)) return String(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  const prototype = Object.getPrototypeOf(value);
  if (typeof value !== "object" || (prototype && Object.getPrototypeOf(prototype))) throw new Error("no plain data");
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}: ${literal(value[key])}`).join(", ")}}`;
}

/**
 * @param {string} answer
 * @param {string} text
 */
function spells(answer, text) {
  try {
    return literal(new Function(`return (${answer});`)()) === text;
  } catch {
    return false;
  }
}

/** @returns {string} */
function answerToQuestion() {
  const values = new Function(`return [${question.call.slice(question.call.indexOf("(") + 1, -1)}];`)();
  const before = literal(values);
  let value;
  try {
    value = callee(...values);
  } catch (error) {
    if (typeof error !== "object" || error === null) throw error;
    return question.answers.includes(error.name) ? error.name : error.constructor.name;
  }
  if (literal(values) !== before) throw new Error("the call has altered an argument");
  const text = literal(value);
  return question.answers.find((answer) => spells(answer, text)) ?? text;
}

throw new Error(marker + answerToQuestion() + marker);
