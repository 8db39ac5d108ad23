// Takes back what a trial has done to objects that outlive it, such as the global one.
"use strict";

/**
 * Notes the properties of some objects.
 * @param {any[]} objects
 * @returns {() => void} Takes back what has been added or assigned since.
 */
function checkpoint(objects) {
  const saved = objects.map((object) => {
    const described = Object.getOwnPropertyDescriptors(object);
    return { object, described, assignable: Object.keys(described).filter((key) => described[key].writable) };
  });
  return () => {
    for (const { object, described, assignable } of saved) {
      for (const key of Object.keys(object)) if (!Object.hasOwn(described, key)) Reflect.deleteProperty(object, key);
      for (const key of assignable)
        if (!Object.is(object[key], described[key].value)) object[key] = described[key].value;
    }
  };
}

module.exports = { checkpoint };
