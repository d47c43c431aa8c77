---@meta
-- What the server sends. docs/protocol.md has the meaning of each field.

---Neovim's types admit only the standard methods.
---@alias stoker.Method any

---@class stoker.Hunk
---@field id string
---@field oldStart integer
---@field oldLines integer
---@field newStart integer
---@field newLines integer

---@class stoker.File
---@field path string
---@field name string
---@field added? integer
---@field removed? integer
---@field diff? string
---@field before? string
---@field after? string
---@field hunks? stoker.Hunk[]

---@class stoker.Place
---@field path string
---@field name? string
---@field line? integer
---@field column? integer
---@field text? string

---@class stoker.Status
---@field session? string
---@field model? string
---@field mode? string
---@field busy? boolean
---@field usage? {input?: integer, output?: integer, cost?: number, unpriced?: boolean}
---@field context? integer
---@field window? integer
---@field todos? {text: string, state: string}[]
---@field badges? string[]

---Each kind of event has a few of these fields.
---@class stoker.Event: stoker.Status
---@field kind string
---@field text? string
---@field plain? boolean
---@field attached? string[]
---@field id? string
---@field name? string
---@field summary? string
---@field parent? string
---@field failed? boolean
---@field title? string
---@field files? stoker.File[]
---@field columns? string[]
---@field rows? string[][]
---@field places? stoker.Place[]
---@field level? "info"|"warning"|"error"
---@field label? string
---@field done? integer
---@field total? integer
---@field action? string

---@class stoker.Question
---@field message string
---@field detail? string
---@field options? {id: string, label: string}[]
---@field multiple? boolean
---@field default? string
---@field suggest? string[]
---@field files? stoker.File[]
---@field whole? boolean

---@class stoker.Answer
---@field answer? string
---@field chosen? string[]
---@field reason? string

---@class stoker.Command
---@field name string
---@field id? string
---@field summary? string
---@field usage? string

---@class stoker.Completion
---@field word string
---@field items? {text: string, detail?: string}[]

---@class stoker.Where
---@field uri? string
---@field range? lsp.Range

---@class stoker.Lookup
---@field kind "diagnostics"|"definition"|"references"|"rename"
---@field uri string
---@field position? lsp.Position
---@field newName? string
