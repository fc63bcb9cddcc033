/** @param {string} id @returns {HTMLElement} */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} text @param {string} className @returns {HTMLElementTagNameMap[Tag]}
 */
export const element = (tag, text = "", className = "") => Object.assign(document.createElement(tag), { textContent: text, className });
